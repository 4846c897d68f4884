/*
 * What one thread's unwinding has counted. Everything is numbered, so that the table that is hit at
 * each branch entry has one-word keys.
 */
#pragma once

#include "aggregate/unwind_points.h"
#include "base/sort.h"

enum {
	NO_CALLERS = 0, /* the empty list */
	RECENT_LEG_BITS = 14,
};

/* A list of callers is its innermost call and the list outside that. */
struct caller_link {
	uint32_t outer, call;
};

/*
 * A range from `start` to `from`, and the branch that ends it. The two have the same callers, so
 * counting them as one halves the lookups. All three are points; `start` may be POINT_NONE.
 */
struct leg {
	uint32_t start, from, to;
};

struct known_leg {
	struct leg leg;
	bool has_range; /* that the code can have run through */
};

struct context_table {
	struct points points;
	ARRAY(struct caller_link) links;
	struct map link_numbers;
	ARRAY(struct known_leg) legs;
	struct names leg_numbers;
	uint32_t recent_legs[1 << RECENT_LEG_BITS]; /* by a hash */
	struct map counts;			    /* by list and leg */
	ARRAY(struct sort_key)
	totals;		       /* once counting is over: keys, perhaps repeated, with counts */
	ARRAY(uint64_t) noted; /* keys in `counts`, whose slots are being fetched */
};

void context_table_init(struct context_table *table, struct unwinding *unwinding);
void context_table_release(struct context_table *table);

/* The number of the list that ends with `call`. */
uint32_t context_table_list(struct context_table *table, uint32_t outer, uint32_t call);
/* Notes a leg that ran under a list. Returns whether it has a range. */
bool context_table_note(struct context_table *table, uint32_t list, struct leg leg);
void context_table_count_noted(struct context_table *table, uint64_t repeats);

/* Adds the counts of another thread's table, for the same recording. */
void context_table_add(struct context_table *table, const struct context_table *other);
/* The profile must have no records yet. */
void context_table_to_records(struct context_table *table, struct profile *profile);
