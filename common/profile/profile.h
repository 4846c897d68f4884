/* A profile: counted records, their modules, and the tallies that account for every sample. */
#pragma once

#include "profile/carried_symbols.h"
#include "profile/record_table.h"
#include "profile/stacks.h"

/* Counts by name. It starts zeroed. */
struct named_counts {
	struct names names;
	ARRAY(uint64_t) counts; /* by the number of the name */
	uint32_t last;		/* the number last added to */
};

void named_counts_add(struct named_counts *counters, struct span name, uint64_t count);
uint64_t named_counts_get(const struct named_counts *counters, const char *name);
void named_counts_release(struct named_counts *counters);

typedef ARRAY(uint32_t) record_indexes;

/* Tallies of what was counted, but with something missing or in doubt. */
#define TALLY_NO_CHAIN "stack.no-chain"
#define TALLY_NO_COMMAND "stack.no-comm"
#define TALLY_UNPLACED "stack.unplaced"
#define TALLY_JIT_REUSED "jit.reused"
/* After a fold's name: the samples that were counted as their periods. */
#define TALLY_BY_PERIOD "by-period"

/* It starts zeroed. */
struct profile {
	struct modules modules;
	struct record_table records;
	struct named_counts tallies;
	struct named_counts clues; /* see aggregate/clues.h */
	bool leaves_chains_out;	   /* it was folded from samples that had call chains too */
	struct named_counts
		events[RECORD_TYPES]; /* samples by event, under the type that they fed */
	struct stacks stacks;
	struct carried_symbols symbols;
	ARRAY(record_indexes) by_module; /* after profile_index_modules() */
};

void profile_tally(struct profile *profile, const char *name, uint64_t count);
/* "brstack.dropped.kernel", for RECORD_TRACE, "dropped." and "kernel". */
struct tally_name {
	char text[64];
} fold_tally_name(enum record_type type, const char *name, const char *reason);
/* The count of "brstack.used", for RECORD_TRACE and "used". */
uint64_t profile_fold_tally(const struct profile *profile, enum record_type type, const char *name);

/* Replaces what `frames` holds with the record's callers, and then the place where it starts. */
void profile_frames(const struct profile *profile, const struct record *record, frame_list *frames);
/* The other way round: sets those of a stack record, and adds it. There must be a frame. */
void profile_add_stack(struct profile *profile, struct record record, const frame_list *frames);
/* Whether an end of the record, or one of its callers, is in a module that is `chosen`. */
bool profile_record_touches(const struct profile *profile, const struct record *record,
			    const bool *chosen);

/* Moves the records and stacks of `part`, whose module numbers are already those of `sum`. */
void profile_take_records(struct profile *sum, struct profile *part);
/* Adds `part`, with its counts times `weight`, and releases it. */
void profile_absorb(struct profile *sum, struct profile *part, uint64_t weight);

/* Gives the records, stacks and symbols the module numbers in `numbers`, which it frees. */
void profile_renumber_modules(struct profile *profile, uint32_t *numbers, size_t count);
/* Puts modules, stacks and records in their one order, with equal ones joined. */
void profile_canonicalize(struct profile *profile);
/* The same, without the modules that are not wanted, which no record may name. */
void profile_canonicalize_only(struct profile *profile, const bool *wanted_modules);
/* Keeps the records that touch a module that is `chosen`, and the modules that they name. */
void profile_keep_modules(struct profile *profile, const bool *chosen);
/* Lists the records that touch each module. The profile may then change no more. */
void profile_index_modules(struct profile *profile);
void profile_release(struct profile *profile);
