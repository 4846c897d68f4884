/* A growing sum of records. Its memory follows the distinct ones, up to an optional limit. */
#pragma once

#include <stdio.h>

#include "base/buffer.h"
#include "profile/spill.h"

/* It starts zeroed. Without a limit, it is an ARRAY of all its records. */
struct record_table {
	struct record *items;
	size_t count, capacity;
	size_t summed;		 /* how many records, from the first, are sorted and distinct */
	size_t limit;		 /* on `count`, or 0 */
	bool expects_distinct;	 /* so that summing early would save no memory */
	ARRAY(size_t) entrances; /* by from_module: where the last stretch of its records began */
	struct spill *spill;	 /* the records that went past the limit, or NULL */
};

/* What becomes of records as they move. The arrays give each old number's new one, or are NULL. */
struct translation {
	uint64_t weight;
	uint32_t *modules, *stacks;
	size_t module_count, stack_count; /* the arrays' lengths */
};

typedef void record_formatter(struct buffer *text, const struct record *record,
			      const void *context);

/* The limit under which a table needs at most `bytes`, even while it sorts. */
size_t record_table_limit_for(uint64_t bytes);

void record_table_add(struct record_table *table, const struct record *record);
/* After records were appended by hand. It sums once they are as many as those summed before. */
void record_table_sum_if_due(struct record_table *table);
/* Moves the records of `part`. Frees the translation's arrays, even if it dies. */
void record_table_take(struct record_table *sum, struct record_table *part,
		       struct translation translation);
/* The same, in place. Spilled records are sorted again, as new numbers may change their order. */
void record_table_translate(struct record_table *table, struct translation translation);

/* Sorts and sums all records now, so that no overflow is left to be found. */
void record_table_sum(struct record_table *table);
/* The same, leaving only the sums that pass `keep`. */
void record_table_filter(struct record_table *table, record_test *keep, void *context);
/* Writes a summed table in order, on all threads. `format` makes a line without its newline. */
void record_table_write(FILE *out, const struct record_table *table, record_formatter *format,
			const void *context);
/* Leaves it empty, with its limit. */
void record_table_release(struct record_table *table);
