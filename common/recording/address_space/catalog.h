/*
 * The modules of one operand, numbered as its mappings name them.
 *
 * A path is ambiguous once it has been seen with two files or two build ids. perf reads the id of
 * a path when the recording ends, so that id may be of any of the files, or of none. Those with no
 * id of their own then get none, and their modules' paths end in " (file 1)", " (file 2)" and so
 * on, which gives each its own key and keeps it from passing for the binary that is there now.
 */
#pragma once

#include "recording/address_space/jit_module.h"
#include "recording/event.h"

struct path_facts {
	struct build_id listed_id; /* from an EVENT_BUILD_ID */
	struct build_id first_id;  /* from that or from a mapping */
	uint32_t files;		   /* with no id of their own */
	uint32_t module;	   /* of the only such file, until the path is ambiguous */
	bool is_ambiguous;
};

/* What the stream has yet to be told. */
struct catalog_news {
	uint32_t renamed_module;
	uint32_t ambiguous_files, memory_files;
};

/* It starts zeroed, but for `modules`. */
struct catalog {
	struct modules *modules;
	/* The rest is of the current recording. */
	struct names paths;
	ARRAY(struct path_facts) facts; /* by the number of the path */
	struct map identified;		/* hash of a path's number and an id, to its module */
	struct map ranked;		/* a path's number and a rank, to its module */
	struct map jits;		/* a pid and a base, to its module */
	struct catalog_news news;
};

/* The one copy of a path, good until the recording ends. */
const char *catalog_path(struct catalog *catalog, struct span path);
/* The module for a mapping of a file, made if it is new. */
uint32_t catalog_module(struct catalog *catalog, struct span path, struct span space,
			const struct mapping_event *mapping);
/* The same for anonymous code. */
uint32_t catalog_jit_module(struct catalog *catalog, struct jit_module jit);
/* For a mapping that is given no module. */
void catalog_pass_over(struct catalog *catalog, const struct mapping_event *mapping);
/* Always a new module, for input that is placed already. */
uint32_t catalog_declare(struct catalog *catalog, struct span path, struct span space,
			 const struct build_id *id);
/* Follows an EVENT_AMBIGUOUS in such input. */
void catalog_declare_ambiguous(struct catalog *catalog, uint32_t module);
void catalog_note_id(struct catalog *catalog, struct span path, const struct build_id *id);
/* After each of those: adds the events and tallies that later stages need. */
void catalog_tell_news(struct catalog *catalog, struct batch *batch);
/* Forgets the recording's paths. */
void catalog_end_recording(struct catalog *catalog);

/* If the input has any ambiguous files, warns of them, or with `strict` refuses it. */
void complain_of_ambiguous_files(const char *input_name, uint64_t count,
				 const struct modules *modules, bool strict);
