/*
 * The hash table at the heart of pa-brstack. Its slots are half a cache line, and traces wait in a
 * queue until their slots have been prefetched.
 */
#pragma once

#include "profile/profile.h"
#include "recording/event.h"

enum {
	TRACE_QUEUE = 128,
	TRACE_QUEUE_LOW =
		48, /* fewer than this, and the last prefetches would not be done in time */
	TRACE_FEED_LIMIT = TRACE_QUEUE - TRACE_QUEUE_LOW,
};

struct trace_slot {
	uint64_t from, to; /* dsoffs */
	uint64_t shape;	   /* see trace_shape() */
	uint64_t counts;   /* mispredicts above count, 32 bits each; 0 in an empty slot */
};

struct queued_trace {
	struct trace_slot trace;
	struct trace_slot *home;
};

struct trace_table {
	struct trace_slot *slots;
	unsigned shift; /* from a hash to a slot's index */
	size_t used, capacity;
	uint64_t added; /* since the table was last emptied, so that no count passes 32 bits */
	struct profile *overflow;
	size_t queued;
	struct queued_trace queue[TRACE_QUEUE];
};

/* All of a trace but its ends. `length` is from `to` to the end of the range. */
static inline uint64_t trace_shape(uint8_t kind, enum range_state range, uint64_t length)
{
	return length << 16 | (uint64_t)range << 8 | kind;
}

static inline uint64_t trace_hash(uint64_t from, uint64_t to, uint64_t shape)
{
	return (from * 0x9e3779b97f4a7c15 ^ (to + (shape << 12))) * 0xc2b2ae3d27d4eb4f;
}

/* A table that grows too large, or too full of counts, is emptied into `overflow`. */
void trace_table_init(struct trace_table *table, struct profile *overflow);
void trace_table_drain_queue(struct trace_table *table);
/* Moves the traces of `other` to `table`, or to its own overflow, and frees it. */
void trace_table_join(struct trace_table *table, struct trace_table *other);
/* Empties the table into `overflow` and frees it. */
void trace_table_finish(struct trace_table *table);
/* Moves the queued traces straight to `overflow`, each counted `repeats` times. */
void trace_table_repeat_queue(struct trace_table *table, uint64_t repeats);

/*
 * A caller's hold on the queue, which stays in registers while a stack is added. Take it with
 * trace_table_open() and give it back with trace_table_close().
 */
struct trace_feed {
	struct queued_trace *next;
	struct trace_slot *slots;
	unsigned shift;
};

/* For up to TRACE_FEED_LIMIT traces, each to be counted `repeats` times. */
static inline struct trace_feed trace_table_open(struct trace_table *table, uint64_t repeats)
{
	if (repeats != 1)
		trace_table_drain_queue(table);
	return (struct trace_feed){table->queue + table->queued, table->slots, table->shift};
}

static inline void trace_feed_add(struct trace_feed *feed, uint64_t from, uint64_t to,
				  uint64_t shape, bool mispredicted)
{
	struct trace_slot *home = &feed->slots[trace_hash(from, to, shape) >> feed->shift];

	__builtin_prefetch(home, 1);
	*feed->next++ =
		(struct queued_trace){{from, to, shape, (uint64_t)mispredicted << 32 | 1}, home};
}

static inline void trace_table_close(struct trace_table *table, struct trace_feed feed,
				     uint64_t repeats)
{
	table->queued = (size_t)(feed.next - table->queue);
	if (repeats != 1)
		trace_table_repeat_queue(table, repeats);
	else if (table->queued >= TRACE_QUEUE_LOW)
		trace_table_drain_queue(table);
}
