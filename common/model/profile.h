/* A profile: counted records, their modules, and the tallies that account for every sample. */
#pragma once

#include "model/ledger.h"
#include "model/module.h"

/* Counts by name. It starts zeroed. */
struct counters {
	struct names names;
	ARRAY(uint64_t) counts; /* by the number of the name */
	uint32_t last;		/* the number last added to */
};

void counters_add(struct counters *counters, struct span name, uint64_t count);
uint64_t counters_get(const struct counters *counters, const char *name);
void counters_release(struct counters *counters);

/* It starts zeroed. */
struct profile {
	struct modules modules;
	struct ledger records;
	struct counters tallies;
	struct counters events[RECORD_TYPES]; /* samples by event, under the type that they fed */
	/* Call sites of context records, outermost first: "0x00001188,0x00001240", or "-". */
	struct names callers;
};

struct record_range {
	const struct record *items;
	size_t count;
};

/* Equal records are summed from time to time, so memory follows the distinct ones. */
void profile_add(struct profile *profile, const struct record *record);
void profile_tally(struct profile *profile, const char *name, uint64_t count);
/* Sorts and sums the records now. */
void profile_sum(struct profile *profile);
/* Moves the records of `part`, whose module numbers are already those of `sum`. */
void profile_take_records(struct profile *sum, struct profile *part);
/* Adds `part`, with its counts times `weight`, and releases it. */
void profile_absorb(struct profile *sum, struct profile *part, uint64_t weight);

/* Puts modules, callers and records in their one order, with equal ones joined. */
void profile_canonicalize(struct profile *profile);
/* Leaves out the modules that no record names, and canonicalizes. */
void profile_drop_unused_modules(struct profile *profile);
/* The records of one type, in a canonical profile. */
struct record_range profile_records(const struct profile *profile, enum record_type type);
void profile_release(struct profile *profile);
