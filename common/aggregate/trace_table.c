#include "aggregate/trace_table.h"

#include <sys/mman.h>

#include "aggregate/trace_slot.h"
#include "base/vector.h"

enum {
	FIRST_BITS = 9,
	LAST_BITS = 19, /* 32 MiB; a larger table would only miss the caches more */
	QUEUE_DUE = 64, /* with fewer, the last prefetches would not be done in time */
};

/* A cache line of slots, filled from the front. What it has no room for goes in the next. */
struct trace_bucket {
	uint64_t offsets[LANES], details[LANES];
};

/* Where a slot is. */
struct seat {
	uint64_t *offsets, *details;
};

static void allocate(struct trace_table *table, unsigned bits)
{
	size_t size = sizeof(struct trace_bucket) << bits;
	void *buckets =
		mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (buckets == MAP_FAILED)
		die_system("out of memory");
	memory_prefer_huge(buckets, size);
	table->buckets = buckets;
	table->bucket_count = (size_t)1 << bits;
	table->shift = 64 - bits;
}

static void free_buckets(struct trace_bucket *buckets, size_t count)
{
	munmap(buckets, count * sizeof(*buckets));
}

void trace_table_init(struct trace_table *table, struct record_table *overflow)
{
	*table = (struct trace_table){.overflow = overflow};
	allocate(table, FIRST_BITS);
}

/* The trace's own slot, or the empty one that it should take. */
static inline struct seat find(const struct trace_table *table, struct trace_slot trace)
{
	uint64_t key = trace.details & ~SLOT_COUNTS;

	for (size_t index = SLOT_HASH(trace.offsets, key) >> table->shift;; index++) {
		struct trace_bucket *bucket = &table->buckets[index & (table->bucket_count - 1)];

		for (size_t lane = 0; lane < LANES; lane++)
			if (!bucket->details[lane] ||
			    (bucket->offsets[lane] == trace.offsets &&
			     (bucket->details[lane] & ~SLOT_COUNTS) == key))
				return (struct seat){&bucket->offsets[lane],
						     &bucket->details[lane]};
	}
}

typedef void slot_visitor(struct trace_table *table, struct trace_slot trace);

/* In the order of their hashes, so a table that `visit` adds them to is walked through once. */
static inline void visit_slots(const struct trace_bucket *buckets, size_t count,
			       slot_visitor *visit, struct trace_table *table)
{
	for (const struct trace_bucket *bucket = buckets; bucket < buckets + count; bucket++)
		for (size_t lane = 0; lane < LANES && bucket->details[lane]; lane++)
			visit(table,
			      (struct trace_slot){bucket->offsets[lane], bucket->details[lane]});
}

static inline void push_record(struct trace_table *table, struct trace_slot trace)
{
	*ARRAY_PUSH(*table->overflow) = slot_record(trace);
}

static inline void add_at(struct trace_table *table, struct seat seat, struct trace_slot trace)
{
	if (!*seat.details) {
		table->used++;
	} else if ((*seat.details | trace.details) & SLOT_COUNTS_FULL) {
		push_record(table, (struct trace_slot){*seat.offsets, *seat.details});
		record_table_sum_if_due(table->overflow);
	} else {
		trace.details += *seat.details & SLOT_COUNTS;
	}
	*seat.offsets = trace.offsets;
	*seat.details = trace.details;
}

static void add(struct trace_table *table, struct trace_slot trace)
{
	add_at(table, find(table, trace), trace);
}

static void copy_out(struct trace_table *table)
{
	ARRAY_RESERVE(*table->overflow, table->used);
	visit_slots(table->buckets, table->bucket_count, push_record, table);
}

static void make_room(struct trace_table *table)
{
	struct trace_bucket *old = table->buckets;
	size_t old_count = table->bucket_count;

	if (old_count < (size_t)1 << LAST_BITS) {
		allocate(table, 64 - table->shift + 2);
		table->used = 0;
		visit_slots(old, old_count, add, table);
		free_buckets(old, old_count);
		return;
	}
	copy_out(table);
	memset(old, 0, old_count * sizeof(*old));
	table->used = 0;
	record_table_sum_if_due(table->overflow);
}

static inline struct trace_slot queued_trace(const struct trace_table *table, size_t place)
{
	return (struct trace_slot){table->queue.offsets[place], table->queue.details[place]};
}

#ifdef VECTOR_CODE
/* Compares a trace with its whole bucket, so no branch depends on which slot it is in. */
VECTOR_CODE static void add_queued_by_lanes(struct trace_table *table)
{
	struct trace_bucket *buckets = table->buckets;

	for (size_t i = 0, count = table->queued; i < count; i++) {
		struct trace_bucket *home = &buckets[table->queue.homes[i]];
		lanes offsets = lanes_load(home->offsets), details = lanes_load(home->details);
		lanes added = (lanes){0} + table->queue.details[i];
		lanes differences = (offsets ^ table->queue.offsets[i]) |
				    ((details ^ added) & (~SLOT_COUNTS | SLOT_COUNTS_FULL));

		added &= (lanes)(differences == 0) & SLOT_COUNTS;
		lanes_store(home->details, details + added);
		if (__builtin_expect(lanes_are_zero(added), 0))
			add(table, queued_trace(table, i));
	}
	table->queued = 0;
}
#endif

static void drain_queue(struct trace_table *table)
{
#ifdef VECTOR_CODE
	if (VECTORS_ARE_USABLE)
		add_queued_by_lanes(table);
#endif
	while (table->queued)
		add(table, queued_trace(table, --table->queued));
	if (table->used > table->bucket_count * LANES / 4 * 3)
		make_room(table);
}

static inline void enqueue(struct trace_table *table, size_t place,
			   const struct branch_entry *branch, uint64_t range)
{
	uint64_t offsets = SLOT_OFFSETS(branch->from, branch->to);
	uint64_t key = SLOT_KEY(branch->from, branch->to, range, (uint64_t)branch->kind);
	uint64_t home = SLOT_HASH(offsets, key) >> table->shift;

	__builtin_prefetch(&table->buckets[home], 1);
	table->queue.details[place] = key | 1 << SLOT_COUNT | branch->mispredicted;
	table->queue.offsets[place] = offsets;
	table->queue.homes[place] = home;
}

void trace_table_add(struct trace_table *table, const struct branch_entry *branch,
		     enum range_state range, uint64_t length, uint64_t repeats)
{
	if (repeats == 1 && !((branch->from | branch->to) & SLOT_WIDE_DSOFF) &&
	    !(length & SLOT_WIDE_LENGTH)) {
		if (table->queued >= QUEUE_DUE)
			drain_queue(table);
		enqueue(table, table->queued++, branch, range + length);
		return;
	}
	struct record record = {
		.count = repeats,
		.mispredicts = branch->mispredicted ? repeats : 0,
		.from = dsoff_offset(branch->from),
		.to = dsoff_offset(branch->to),
		.end = range == RANGE_TO_END ? dsoff_offset(branch->to) + length : 0,
		.from_module = dsoff_module(branch->from),
		.to_module = dsoff_module(branch->to),
		.type = RECORD_TRACE,
		.kind = branch->kind,
		.range = range,
	};

	record_table_add(table->overflow, &record);
}

#ifdef VECTOR_CODE
/*
 * The vector twin of the loop below, which goes on where this stops: 15 instructions for an entry,
 * in the place of 50. The last lanes may overlap those before, and then store the same again.
 */
VECTOR_CODE static size_t enqueue_lanes(struct trace_table *table,
					const struct branch_entry *entries, size_t count,
					uint64_t unwanted)
{
	const struct trace_bucket *buckets = table->buckets;
	size_t queued = table->queued, done = 0;
	unsigned shift = table->shift;

	while (done < count) {
		size_t first = MIN(done, count - LANES);
		const struct branch_entry *entry = &entries[first];
		lanes from, to, flags, end, unused;

		lanes_load_pairs(entry - 1, sizeof(*entry), &end, &unused);
		lanes_load_pairs(entry, sizeof(*entry), &from, &unused);
		lanes_load_pairs((const char *)entry + sizeof(entry->from), sizeof(*entry), &to,
				 &flags);
		if (!lanes_are_zero(((from | to) & unwanted) | ((end - to) & SLOT_WIDE_LENGTH) |
				    (lanes)(SLOT_MODULE_OF(from) == 0) |
				    (flags & ENTRY_WRONG_PATH)))
			break;
		lanes offsets = SLOT_OFFSETS(from, to);
		lanes key = SLOT_KEY(from, to, RANGE_TO_END + end - to, flags & UINT8_MAX);
		lanes details =
			key | 1 << SLOT_COUNT | (flags & ENTRY_MISPREDICTED) / ENTRY_MISPREDICTED;
		lanes homes = SLOT_HASH(offsets, key) >> shift;

		lanes_store(&table->queue.offsets[queued + first], offsets);
		lanes_store(&table->queue.details[queued + first], details);
		lanes_store(&table->queue.homes[queued + first], homes);
#pragma GCC unroll 4
		for (size_t lane = 0; lane < LANES; lane++)
			__builtin_prefetch(&buckets[homes[lane]], 1);
		done = first + LANES;
	}
	return done;
}
#endif

size_t trace_table_add_plain(struct trace_table *table, const struct branch_entry *entries,
			     size_t count, uint64_t unwanted)
{
	size_t done = 0;

	count = MIN(count, TRACE_QUEUE - table->queued);
	unwanted |= SLOT_WIDE_DSOFF;
#ifdef VECTOR_CODE
	if (VECTORS_ARE_USABLE && count >= LANES)
		done = enqueue_lanes(table, entries, count, unwanted);
#endif
	for (const struct branch_entry *entry = entries + done; done < count; entry++, done++) {
		uint64_t length = entry[-1].from - entry->to;

		if ((entry->from | entry->to) & unwanted || length & SLOT_WIDE_LENGTH ||
		    !SLOT_MODULE_OF(entry->from) || entry->wrong_path)
			break;
		enqueue(table, table->queued + done, entry, RANGE_TO_END + length);
	}
	table->queued += done;
	return done;
}

/* The table does not grow for the few traces that only the other has met. */
static inline void add_if_known(struct trace_table *table, struct trace_slot trace)
{
	struct seat seat = find(table, trace);

	if (*seat.details)
		add_at(table, seat, trace);
	else
		push_record(table, trace);
}

void trace_table_join(struct trace_table *table, struct trace_table *other)
{
	drain_queue(table);
	drain_queue(other);
	visit_slots(other->buckets, other->bucket_count, add_if_known, table);
	free_buckets(other->buckets, other->bucket_count);
}

void trace_table_finish(struct trace_table *table)
{
	drain_queue(table);
	copy_out(table);
	free_buckets(table->buckets, table->bucket_count);
}
