#include "aggregate/trace_table.h"

#include <sys/mman.h>

enum {
	FIRST_BITS = 10,
	/* 32 MiB. A larger table would only miss the caches more. */
	LAST_BITS = 20,
	MOST_ADDED = 1 << 30, /* so that the counts of two tables together fit in 32 bits */
};

static void allocate(struct trace_table *table, unsigned bits)
{
	size_t size = sizeof(struct trace_slot) << bits;
	void *slots = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (slots == MAP_FAILED)
		die_system("out of memory");
	memory_prefer_huge(slots, size);
	table->slots = slots;
	table->capacity = (size_t)1 << bits;
	table->shift = 64 - bits;
}

void trace_table_init(struct trace_table *table, struct profile *overflow)
{
	*table = (struct trace_table){.overflow = overflow};
	allocate(table, FIRST_BITS);
}

static struct record trace_record(const struct trace_slot *trace)
{
	uint8_t range = (uint8_t)(trace->shape >> 8);

	return (struct record){
		.count = (uint32_t)trace->counts,
		.mispredicts = trace->counts >> 32,
		.from = dsoff_offset(trace->from),
		.to = dsoff_offset(trace->to),
		.end = range == RANGE_TO_END ? dsoff_offset(trace->to) + (trace->shape >> 16) : 0,
		.from_module = dsoff_module(trace->from),
		.to_module = dsoff_module(trace->to),
		.type = RECORD_TRACE,
		.kind = (uint8_t)trace->shape,
		.range = range,
	};
}

static inline bool holds(const struct trace_slot *slot, const struct trace_slot *trace)
{
	return !((slot->from ^ trace->from) | (slot->to ^ trace->to) |
		 (slot->shape ^ trace->shape));
}

/* From the trace's home on: its own slot, or the empty one that it should take. */
static struct trace_slot *probe(const struct trace_table *table, const struct trace_slot *trace,
				struct trace_slot *slot)
{
	while (slot->counts && !holds(slot, trace))
		slot = slot + 1 < table->slots + table->capacity ? slot + 1 : table->slots;
	return slot;
}

static struct trace_slot *home_of(const struct trace_table *table, const struct trace_slot *trace)
{
	return &table->slots[trace_hash(trace->from, trace->to, trace->shape) >> table->shift];
}

static void grow(struct trace_table *table)
{
	struct trace_slot *old = table->slots;
	size_t old_capacity = table->capacity;

	allocate(table, 64 - table->shift + 2);
	for (const struct trace_slot *slot = old; slot < old + old_capacity; slot++)
		if (slot->counts)
			*probe(table, slot, home_of(table, slot)) = *slot;
	munmap(old, old_capacity * sizeof(*old));
}

static void copy_out(struct trace_table *table)
{
	struct profile *profile = table->overflow;

	ARRAY_RESERVE(profile->records, table->used);
	for (const struct trace_slot *slot = table->slots; slot < table->slots + table->capacity;
	     slot++)
		if (slot->counts)
			profile->records.items[profile->records.count++] = trace_record(slot);
	table->used = table->added = 0;
}

static bool is_crowded(const struct trace_table *table)
{
	return table->used > table->capacity / 8 * 5 || table->added >= MOST_ADDED;
}

static void make_room(struct trace_table *table)
{
	if (table->capacity < (size_t)1 << LAST_BITS && table->added < MOST_ADDED) {
		grow(table);
		return;
	}
	copy_out(table);
	memset(table->slots, 0, table->capacity * sizeof(*table->slots));
	record_table_sum_if_due(&table->overflow->records);
}

void trace_table_repeat_queue(struct trace_table *table, uint64_t repeats)
{
	while (table->queued) {
		struct record record = trace_record(&table->queue[--table->queued].trace);

		record.count = repeats;
		record.mispredicts *= repeats;
		record_table_add(&table->overflow->records, &record);
	}
}

/*
 * A trace that is away from home changes places with the one there once it is the commoner, so hot
 * traces need no probing. The other only moves along its own cluster, where it is still found.
 */
static void add_away_from_home(struct trace_table *table, const struct queued_trace *next)
{
	struct trace_slot *slot = probe(table, &next->trace, next->home), sum = next->trace;

	table->used += !slot->counts;
	sum.counts += slot->counts;
	if ((uint32_t)sum.counts > (uint32_t)next->home->counts) {
		*slot = *next->home;
		slot = next->home;
	}
	*slot = sum;
}

void trace_table_drain_queue(struct trace_table *table)
{
	for (const struct queued_trace *next = table->queue, *end = next + table->queued;
	     next < end; next++) {
		if (__builtin_expect(holds(next->home, &next->trace), 1))
			next->home->counts += next->trace.counts;
		else
			add_away_from_home(table, next);
	}
	table->added += table->queued;
	table->queued = 0;
	if (is_crowded(table))
		make_room(table);
}

static void release(struct trace_table *table)
{
	munmap(table->slots, table->capacity * sizeof(*table->slots));
	table->slots = NULL;
}

/* Both tables are in the order of one hash, so this walks through each of them once. */
void trace_table_join(struct trace_table *table, struct trace_table *other)
{
	trace_table_drain_queue(table);
	trace_table_drain_queue(other);
	while (table->capacity < other->capacity)
		grow(table);
	/* What might not fit is summed the slow way. */
	if (table->used + other->used > table->capacity / 8 * 7) {
		trace_table_finish(other);
		return;
	}
	for (const struct trace_slot *slot = other->slots; slot < other->slots + other->capacity;
	     slot++)
		if (slot->counts)
			add_away_from_home(table,
					   &(struct queued_trace){*slot, home_of(table, slot)});
	table->added += other->added;
	release(other);
	if (is_crowded(table))
		make_room(table);
}

void trace_table_finish(struct trace_table *table)
{
	trace_table_drain_queue(table);
	copy_out(table);
	release(table);
}
