#include "recording/perf_data/order.h"

#include "base/sort.h"
#include "base/timing.h"
#include "recording/source.h"

/* The most that waits in memory. Past it, the oldest records go out, safe or not. */
enum {
	BLIND_WINDOW = 64 << 20, /* for a pipe that has shown no round marker */
	FULL_WINDOW = 1 << 30,
};

struct held_block {
	struct buffer bytes;
	ARRAY(struct sort_key) records; /* time and offset, in time order */
	size_t given;
	uint64_t number;
	bool was_in_order;
};

static struct perf_moment next_moment(const struct held_block *block)
{
	return (struct perf_moment){block->records.items[block->given].key, block->number};
}

static struct perf_moment last_moment(const struct held_block *block)
{
	return (struct perf_moment){block->records.items[block->records.count - 1].key,
				    block->number};
}

static bool is_earlier(const void *a, const void *b)
{
	return moment_before(next_moment(a), next_moment(b));
}

static void retire_top(struct perf_order *order)
{
	struct held_block *top = order->heap.items[0];

	order->held_bytes -= top->bytes.count;
	*ARRAY_PUSH(order->spare) = top;
	heap_pop(&order->heap, is_earlier);
}

static void finish_round(struct perf_order *order)
{
	order->safe.time = order->newest_at_marker;
	order->newest_at_marker = order->newest;
	order->window = FULL_WINDOW;
}

/* A record that is late, or has no time, goes out as soon as it can. */
static uint64_t sorting_time(struct perf_order *order, uint64_t time)
{
	uint64_t floor = MAX(order->last_given, order->is_indexed ? 0 : order->safe.time);

	order->late += time && time < floor;
	order->newest = MAX(order->newest, time);
	return MAX(time, floor);
}

/* Returns false for a record that only this stage needs. */
static bool admit(struct perf_order *order, const struct perf_record *record, uint64_t *time)
{
	*time = 0;
	if (record->type < PERF_ATTR) {
		uint16_t version = perf_events_find(order->events, record);

		*time = perf_events_time(order->events, version, record);
		if (record->type == PERF_SAMPLE)
			perf_events_stamp(order->events, version, record);
		return true;
	}
	if (record->type >= PERF_SPE) /* it could pass for one of ours, or for a stamped sample */
		memcpy((char *)record->whole.at, &(uint32_t){PERF_IGNORED}, sizeof(record->type));
	else if (!order->is_indexed && record->type == PERF_FINISHED_ROUND)
		finish_round(order);
	else if (!order->is_indexed)
		perf_events_learn(order->events, record);
	return record->type == PERF_BUILD_ID;
}

static void list_records(struct perf_order *order, struct held_block *block)
{
	struct span rest = buffer_span(&block->bytes);
	struct perf_record record;
	uint64_t time, previous = 0;

	block->records.count = block->given = 0;
	block->was_in_order = true;
	while (perf_record_take(&rest, &record)) {
		if (!admit(order, &record, &time))
			continue;
		time = sorting_time(order, time);
		block->was_in_order &= time >= previous;
		previous = time;
		*ARRAY_PUSH(block->records) =
			(struct sort_key){time, (uint64_t)(record.whole.at - block->bytes.items)};
	}
	if (!block->was_in_order)
		sort_keys(block->records.items, block->records.count);
}

static bool read_block(struct perf_order *order, struct held_block *block)
{
	block->number = order->blocks_read++;
	if (!order->is_indexed) {
		uint64_t from = order->stream.offset;
		bool got = perf_stream_read(&order->stream, &block->bytes);

		if (!order->stream.extent.pipe)
			progress_advance(order->stream.offset - from);
		return got;
	}
	if (block->number == order->index.blocks.count)
		return false;
	const struct indexed_block *indexed = &order->index.blocks.items[block->number];

	perf_index_read(indexed, &block->bytes);
	progress_advance(indexed->size);
	if (order->blocks_read < order->index.blocks.count)
		order->safe = indexed[1].first;
	block->number = indexed->first.block;
	return true;
}

/* Round markers say nothing of when SPE's chunks were recorded; see spe.h. */
static void index_the_rest(struct perf_order *order)
{
	order->rest = order->stream.extent;
	order->rest.start = order->rest.pipe ? 0 : order->stream.offset;
	if (order->rest.pipe)
		order->spool = perf_extent_spool(&order->rest, buffer_span(&order->stream.carry));
	order->is_indexed = true;
	order->window = FULL_WINDOW;
	order->index.first_number = order->blocks_read;
	order->blocks_read = 0;
	perf_index_build(&order->index, &order->rest, 1, order->events);
}

static void hold_another_block(struct perf_order *order)
{
	if (!order->spare.count)
		*ARRAY_PUSH(order->spare) = xcalloc(1, sizeof(struct held_block));
	struct held_block *block = order->spare.items[order->spare.count - 1];

	if (!read_block(order, block)) {
		order->at_end = true;
		return;
	}
	list_records(order, block);
	if (!order->is_indexed && order->events->trace_kind == TRACE_ARM_SPE)
		index_the_rest(order);
	if (!block->records.count)
		return;
	order->spare.count--;
	order->held_bytes += block->bytes.count;
	heap_push(&order->heap, block, is_earlier);
}

static bool may_give(const struct perf_order *order, struct perf_moment moment)
{
	return order->at_end || order->held_bytes > order->window ||
	       !moment_before(order->safe, moment);
}

/* Whether the earliest block is already a stretch of the order, as far as we have read. */
static bool top_stands_alone(const struct perf_order *order)
{
	const struct held_block *top = order->heap.items[0];

	if (top->given || !top->was_in_order)
		return false;
	size_t second = heap_child(&order->heap, 0, is_earlier);

	return !second || moment_before(last_moment(top), next_moment(order->heap.items[second]));
}

/* Trading buffers saves copying the records, which would double the cost of reading. */
static void give_top_block(struct perf_order *order, struct buffer *records)
{
	struct held_block *top = order->heap.items[0];
	struct buffer empty = *records;

	order->last_given = last_moment(top).time;
	retire_top(order);
	*records = top->bytes;
	top->bytes = empty;
}

static void give_top_record(struct perf_order *order, struct buffer *records)
{
	struct held_block *top = order->heap.items[0];
	const struct sort_key *next = &top->records.items[top->given++];
	const char *at = top->bytes.items + next->item;
	struct perf_record_header header;

	memcpy(&header, at, sizeof(header));
	buffer_put_span(records, (struct span){at, at + header.size});
	order->last_given = next->key;
	if (top->given == top->records.count)
		retire_top(order);
	else
		heap_sink_top(&order->heap, is_earlier);
}

bool perf_order_next(struct perf_order *order, struct buffer *records)
{
	/* Stopping short of the size keeps the last record from doubling the buffer. */
	size_t enough = batch_size() - batch_size() / 8;

	while (records->count < enough && (order->heap.count || !order->at_end)) {
		const struct held_block *top = order->heap.count ? order->heap.items[0] : NULL;
		bool whole = top && top_stands_alone(order);

		if (!top || !may_give(order, whole ? last_moment(top) : next_moment(top))) {
			hold_another_block(order);
		} else if (!whole) {
			give_top_record(order, records);
		} else {
			if (!records->count)
				give_top_block(order, records);
			break;
		}
	}
	return records->count;
}

void perf_order_start(struct perf_order *order, const struct perf_extent *extents, size_t count,
		      struct perf_events *events)
{
	order->events = events;
	order->window = extents->pipe ? BLIND_WINDOW : FULL_WINDOW;
	order->safe.block = UINT64_MAX;
	order->is_indexed = count > 1 || (!extents->pipe &&
					  !perf_index_probe(&order->index, extents, BLIND_WINDOW));
	if (order->is_indexed)
		perf_index_build(&order->index, extents, count, events);
	else
		order->stream.extent = *extents;
}

void perf_order_release(struct perf_order *order)
{
	while (order->heap.count)
		retire_top(order);
	ARRAY_EACH(block, order->spare) {
		buffer_release(&(*block)->bytes);
		ARRAY_RELEASE((*block)->records);
		free(*block);
	}
	ARRAY_RELEASE(order->spare);
	ARRAY_RELEASE(order->heap);
	perf_stream_release(&order->stream);
	perf_index_release(&order->index);
	if (order->spool)
		fclose(order->spool);
}
