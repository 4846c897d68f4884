/* What mapping events do to the address spaces of a recording. */
#pragma once

#include "recording/address_space/agreement.h"
#include "recording/address_space/catalog.h"

typedef ARRAY(struct mapping_event) mapping_list;

/* What is kept track of, besides the code of files. */
enum follow {
	FOLLOW_DATA = 1 << 0,
	FOLLOW_JIT = 1 << 1,   /* anonymous code, which is otherwise unmapped */
	FOLLOW_COMMS = 1 << 2, /* each sample is given its task's name */
};

/* It starts zeroed, but for `catalog.modules`, `to_supply` and `follows`. */
struct mappings {
	const mapping_list *to_supply;
	struct catalog catalog;
	struct tasks tasks;
	struct address_space *kernel;
	struct address_space
		*supplied;	    /* by --map-binary, for what no process's own mappings cover */
	struct agreement agreement; /* for samples with no pid */
	unsigned follows;	    /* enum follow */
	const char *
		disputed_path; /* the first whose addresses were reused in an unordered recording */
};

/* Adds the code mappings of "BINARY[@BASE]", for recordings that lack them. */
void mapping_list_add_binary(mapping_list *list, const char *value);

/* Before a recording's first event, and after its last. */
void mappings_start(struct mappings *mappings);
void mappings_end(struct mappings *mappings);
void mappings_add(struct mappings *mappings, const struct mapping_event *event);
