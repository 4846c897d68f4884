/* The modules of one operand, numbered as its mappings name them. */
#pragma once

#include "model/event.h"

struct path_facts {
	struct build_id id; /* from an EVENT_BUILD_ID */
	uint64_t inode;
	uint32_t module; /* of the mappings that carry no id */
};

/* It starts zeroed, but for `modules`. */
struct catalog {
	struct modules *modules;
	/* The rest is of the current recording. */
	struct names paths;
	ARRAY(struct path_facts) facts; /* by the number of the path */
	struct map identified;		/* hash of a path's number and an id, to its module */
	char *replaced_path;		/* the first with no id that was seen as two files */
};

/* The one copy of a path, good until the recording ends. */
const char *catalog_path(struct catalog *catalog, struct span path);
/* The module for a mapping of a file, made if it is new. */
uint32_t catalog_module(struct catalog *catalog, struct span path, struct span space,
			const struct mapping_event *mapping);
/* Always a new module, for input that is placed already. */
uint32_t catalog_declare(struct catalog *catalog, struct span path, struct span space,
			 const struct build_id *id);
void catalog_note_id(struct catalog *catalog, struct span path, const struct build_id *id);
/* Warns of a replaced file, and forgets the recording's paths. */
void catalog_end_recording(struct catalog *catalog);
