/*
 * The hash table at the heart of pa-brstack. Much of its time goes to missing the caches, so a
 * trace and its counts are packed into 16 bytes, and wait in a queue while their bucket is fetched.
 * A trace that does not fit, and a count that fills its field, become records at once.
 */
#pragma once

#include "profile/record_table.h"
#include "recording/event.h"

enum {
	TRACE_QUEUE = 128
};

struct trace_table {
	struct trace_bucket *buckets;
	size_t bucket_count, used;
	unsigned shift; /* from a hash to a bucket's index */
	struct record_table *overflow;
	size_t queued;
	struct {
		uint64_t offsets[TRACE_QUEUE], details[TRACE_QUEUE], homes[TRACE_QUEUE];
	} queue;
};

/* Whatever the table cannot hold goes to `overflow`. */
void trace_table_init(struct trace_table *table, struct record_table *overflow);

/*
 * Counts a branch between two dsoffs, at least one of them in a module. `length` is from its target
 * to the end of its range, or 0.
 */
void trace_table_add(struct trace_table *table, const struct branch_entry *branch,
		     enum range_state range, uint64_t length, uint64_t repeats);
/*
 * Counts, once each, the plain entries at the front of a stack's rest, and returns how many. They
 * are retired branches from a module, with none of the `unwanted` bits in their dsoffs, whose range
 * runs a short way forwards to the source of the entry before. There must be such an entry.
 */
size_t trace_table_add_plain(struct trace_table *table, const struct branch_entry *entries,
			     size_t count, uint64_t unwanted);

/* Moves the traces of `other` to `table` or its overflow, and frees it. */
void trace_table_join(struct trace_table *table, struct trace_table *other);
/* Empties the table into `overflow` and frees it. */
void trace_table_finish(struct trace_table *table);
