/* A growing sum of records. Its memory follows the distinct ones, up to an optional limit. */
#pragma once

#include <stdio.h>

#include "base/buffer.h"
#include "model/spill.h"

/* It starts zeroed. Without a limit, it is an ARRAY of all its records. */
struct ledger {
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
	uint32_t *modules, *callers;
	size_t module_count, caller_count; /* the arrays' lengths */
};

typedef void record_formatter(struct buffer *text, const struct record *record,
			      const void *context);

/* The limit under which a ledger needs at most `bytes`, even while it sorts. */
size_t ledger_limit_for(uint64_t bytes);

void ledger_add(struct ledger *ledger, const struct record *record);
/* Moves the records of `part`. Frees the translation's arrays, even if it dies. */
void ledger_take(struct ledger *sum, struct ledger *part, struct translation translation);
/* The same, in place. Spilled records are sorted again, as new numbers may change their order. */
void ledger_translate(struct ledger *ledger, struct translation translation);

/* Sorts and sums all records now, so that no overflow is left to be found. */
void ledger_sum(struct ledger *ledger);
/* The same, leaving only the sums that pass `keep`. */
void ledger_filter(struct ledger *ledger, record_test *keep, void *context);
/* Writes a summed ledger in order, on all threads. `format` makes a line without its newline. */
void ledger_write(FILE *out, const struct ledger *ledger, record_formatter *format,
		  const void *context);
/* Leaves it empty, with its limit. */
void ledger_release(struct ledger *ledger);
