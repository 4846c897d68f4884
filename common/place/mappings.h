/* What mapping events do to the address spaces of a recording. */
#pragma once

#include "base/cli.h"
#include "place/catalog.h"
#include "place/tasks.h"

/* It starts zeroed, but for `catalog.modules` and `follows_data`. */
struct mappings {
	struct catalog catalog;
	struct tasks tasks;
	struct space *kernel;
	struct space *supplied; /* by --map-binary, for what no process's own mappings cover */
	struct space *agreed;	/* for samples with no pid; see mappings_agreed() */
	bool agreed_is_current;
	bool follows_data;
	const char *
		disputed_path; /* the first whose addresses were reused in an unordered recording */
};

/* For --map-binary BINARY[@BASE]. */
void mappings_supply(void *unused, const char *value);

/* Before a recording's first event, and after its last. */
void mappings_start(struct mappings *mappings);
void mappings_end(struct mappings *mappings);
void mappings_add(struct mappings *mappings, const struct mapping_event *event);
/* All live processes' code at once, disputed where they differ. */
const struct space *mappings_agreed(struct mappings *mappings);
