/*
 * The hash table at the heart of pa-brstack. Its slots are half a cache line, and traces wait in a
 * queue until their slots have been prefetched.
 */
#pragma once

#include "model/event.h"
#include "model/profile.h"

enum {
	TRACE_QUEUE = 64
};

struct trace_slot {
	uint64_t from, to; /* spots */
	uint64_t shape;	   /* see trace_shape() */
	uint64_t counts;   /* mispredicts above count, 32 bits each; 0 in an empty slot */
};

struct trace_table {
	struct trace_slot *slots;
	unsigned shift; /* from a hash to a slot's index */
	size_t used, capacity;
	uint64_t added; /* since the table was last emptied, so that no count passes 32 bits */
	struct profile *overflow;
	size_t queued;
	struct trace_slot queue[TRACE_QUEUE];
	uint64_t hashes[TRACE_QUEUE];
};

/* All of a trace but its ends. `length` is from `to` to the end of the run. */
static inline uint64_t trace_shape(uint8_t kind, enum run run, uint64_t length)
{
	return length << 16 | (uint64_t)run << 8 | kind;
}

static inline uint64_t trace_hash(const struct trace_slot *trace)
{
	return ((trace->from * 0x9e3779b97f4a7c15 + trace->to) * 0xd6e8feb86659fd93 +
		trace->shape) *
	       0xc2b2ae3d27d4eb4f;
}

/* A table that grows too large, or too full of counts, is emptied into `overflow`. */
void trace_table_init(struct trace_table *table, struct profile *overflow);
void trace_table_drain_queue(struct trace_table *table);
/* Empties the table into `overflow` and frees it. */
void trace_table_finish(struct trace_table *table);
/* A slot as a record, with its counts multiplied. */
struct record trace_record(const struct trace_slot *trace, uint64_t repeats);

static inline void trace_table_add(struct trace_table *table, struct trace_slot trace)
{
	uint64_t hash = trace_hash(&trace);
	size_t place = table->queued;

	__builtin_prefetch(&table->slots[hash >> table->shift], 1);
	table->queue[place] = trace;
	table->hashes[place] = hash;
	table->queued = place + 1;
	if (place + 1 == TRACE_QUEUE)
		trace_table_drain_queue(table);
}
