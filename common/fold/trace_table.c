#include "fold/trace_table.h"

#include <sys/mman.h>

enum {
	FIRST_BITS = 10,
	/* 32 MiB. A larger table would only miss the caches more. */
	LAST_BITS = 20,
};

static void allocate(struct trace_table *table, unsigned bits)
{
	size_t size = sizeof(struct trace_slot) << bits;
	void *slots = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (slots == MAP_FAILED)
		die("out of memory");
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

struct record trace_record(const struct trace_slot *trace, uint64_t repeats)
{
	uint8_t run = (uint8_t)(trace->shape >> 8);

	return (struct record){
		.count = count_multiply((uint32_t)trace->counts, repeats),
		.mispredicts = count_multiply(trace->counts >> 32, repeats),
		.from = spot_offset(trace->from),
		.to = spot_offset(trace->to),
		.end = run == RUN_TO_END ? spot_offset(trace->to) + (trace->shape >> 16) : 0,
		.from_module = spot_module(trace->from),
		.to_module = spot_module(trace->to),
		.type = RECORD_TRACE,
		.kind = (uint8_t)trace->shape,
		.run = run,
	};
}

static inline struct trace_slot *find_slot(const struct trace_table *table,
					   const struct trace_slot *trace, uint64_t hash)
{
	for (size_t index = hash >> table->shift;; index = (index + 1) & (table->capacity - 1)) {
		struct trace_slot *slot = &table->slots[index];

		if (!((slot->from ^ trace->from) | (slot->to ^ trace->to) |
		      (slot->shape ^ trace->shape)) ||
		    !slot->counts)
			return slot;
	}
}

static void grow(struct trace_table *table)
{
	struct trace_slot *old = table->slots;
	size_t old_capacity = table->capacity;

	allocate(table, 64 - table->shift + 2);
	for (const struct trace_slot *slot = old; slot < old + old_capacity; slot++)
		if (slot->counts)
			*find_slot(table, slot, trace_hash(slot)) = *slot;
	munmap(old, old_capacity * sizeof(*old));
}

static void copy_out(struct trace_table *table)
{
	struct profile *profile = table->overflow;

	ARRAY_RESERVE(profile->records, table->used);
	for (const struct trace_slot *slot = table->slots; slot < table->slots + table->capacity;
	     slot++)
		if (slot->counts)
			profile->records.items[profile->records.count++] = trace_record(slot, 1);
	table->used = table->added = 0;
}

static void make_room(struct trace_table *table)
{
	if (table->capacity < (size_t)1 << LAST_BITS && table->added < INT32_MAX) {
		grow(table);
		return;
	}
	copy_out(table);
	memset(table->slots, 0, table->capacity * sizeof(*table->slots));
	profile_sum(table->overflow);
}

void trace_table_drain_queue(struct trace_table *table)
{
	for (size_t i = 0; i < table->queued; i++) {
		const struct trace_slot *trace = &table->queue[i];
		struct trace_slot *slot = find_slot(table, trace, table->hashes[i]);

		if (slot->counts) {
			slot->counts += trace->counts;
		} else {
			*slot = *trace;
			table->used++;
		}
	}
	table->added += table->queued;
	table->queued = 0;
	if (table->used > table->capacity / 8 * 5 || table->added >= INT32_MAX)
		make_room(table);
}

void trace_table_finish(struct trace_table *table)
{
	trace_table_drain_queue(table);
	copy_out(table);
	munmap(table->slots, table->capacity * sizeof(*table->slots));
	table->slots = NULL;
}
