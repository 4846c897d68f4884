#include "recording/perf_data/spe.h"

#include "recording/source.h"

enum {
	READ_SIZE = 32 << 10,
	QUEUE_LIMIT = 1 << 14,
	NO_CPU = -1,
};

/* The records of one CPU, or with --per-thread of one thread. */
struct spe_queue {
	ARRAY(struct aux_chunk) chunks; /* each shrinks as it is read */
	size_t chunk;
	struct buffer bytes;
	struct span left;
	struct spe_record records[2]; /* the next two, with their times in perf's clock */
	unsigned first, held;
	uint64_t due, last_time;
	size_t number;
	int32_t pid, tid; /* that runs there, as far as other records say */
};

/* Keeps the start of a record that the last read split. False at the end. */
static bool read_more(struct perf_spe *spe, struct spe_queue *queue)
{
	size_t kept = span_length(queue->left);

	for (; queue->chunk < queue->chunks.count; queue->chunk++) {
		struct aux_chunk *chunk = &queue->chunks.items[queue->chunk];
		size_t size = MIN(chunk->size, READ_SIZE);
		bool follows_on = queue->chunk + 1 < queue->chunks.count &&
				  chunk[1].position == chunk->position;

		if (size) {
			if (kept)
				memmove(queue->bytes.items, queue->left.at, kept);
			queue->bytes.count = kept;
			perf_extent_read(chunk->extent, chunk->offset, size, &queue->bytes);
			memset(buffer_reserve(&queue->bytes, SPE_OVERREAD), 0, SPE_OVERREAD);
			queue->left = buffer_span(&queue->bytes);
			chunk->offset += size;
			chunk->position += size;
			chunk->size -= size;
			return true;
		}
		if (kept && !follows_on) {
			spe->damaged++;
			kept = 0;
		}
	}
	queue->left.at = queue->left.end;
	return false;
}

static bool decode_next(struct perf_spe *spe, struct spe_queue *queue, struct spe_record *record)
{
	for (;;) {
		enum spe_outcome outcome = spe_record_take(&queue->left, record);

		if (outcome == SPE_CUT && !read_more(spe, queue))
			return false;
		spe->records += outcome == SPE_WHOLE;
		spe->damaged += outcome == SPE_DAMAGED;
		if (outcome == SPE_WHOLE && !(record->flags & SPE_NOT_RETIRED))
			return true;
		spe->not_retired += outcome == SPE_WHOLE;
	}
}

/* A record is due no later than the next, or one damaged time would hold up all the rest. */
static void fill(struct perf_spe *spe, struct spe_queue *queue, const struct perf_clock *clock)
{
	for (; queue->held < 2; queue->held++) {
		struct spe_record *record = &queue->records[(queue->first + queue->held) % 2];

		if (!decode_next(spe, queue, record))
			break;
		if (record->flags & SPE_HAS_TIME)
			queue->last_time = perf_clock_time(clock, record->time);
		record->time = queue->last_time;
	}
	queue->due = queue->records[queue->first].time;
	if (queue->held == 2)
		queue->due = MIN(queue->due, queue->records[!queue->first].time);
}

static bool is_due_first(const void *left, const void *right)
{
	const struct spe_queue *a = left, *b = right;

	return a->due != b->due ? a->due < b->due : a->number < b->number;
}

static struct spe_queue *add_queue(struct perf_spe *spe, const struct aux_chunk *chunk)
{
	if (spe->queues.count == QUEUE_LIMIT)
		die("%s: more than %d SPE buffers", chunk->extent->name, QUEUE_LIMIT);
	struct spe_queue *queue = *ARRAY_PUSH(spe->queues) = xcalloc(1, sizeof(*queue));

	queue->number = spe->queues.count - 1;
	queue->left = span_of("");
	queue->pid = PID_UNKNOWN;
	/* For a CPU's buffer, perf names only the command that it started. */
	queue->tid = chunk->cpu == NO_CPU && chunk->tid != -1 ? chunk->tid : PID_UNKNOWN;
	return queue;
}

static void make_queues(struct perf_spe *spe, const struct perf_order *order)
{
	ARRAY_EACH(chunk, order->index.chunks) {
		uint64_t *number =
			map_insert(&spe->by_cpu, chunk->cpu == NO_CPU ? ~(uint64_t)chunk->buffer
								      : (uint32_t)chunk->cpu);

		if (!*number)
			*number = add_queue(spe, chunk)->number + 1;
		*ARRAY_PUSH(spe->queues.items[*number - 1]->chunks) = *chunk;
	}
}

void perf_spe_start(struct perf_spe *spe, const struct perf_order *order, struct buffer *records)
{
	const struct perf_record_header unordered = {.type = PERF_UNORDERED,
						     .size = sizeof(unordered)};
	bool has_times = false;

	spe->has_started = true;
	buffer_set(&spe->others, buffer_span(records));
	spe->others_left = buffer_span(&spe->others);
	records->count = 0;
	make_queues(spe, order);
	ARRAY_EACH(each, spe->queues) {
		fill(spe, *each, &order->events->clock);
		has_times |= (*each)->last_time > 0;
		if ((*each)->held)
			heap_push(&spe->heap, *each, is_due_first);
	}
	spe->is_timed = has_times && perf_events_have_times(order->events);
	if (!spe->is_timed && spe->heap.count)
		buffer_put_span(records, BYTES_OF(&unordered));
}

static void give_first(struct perf_spe *spe, const struct perf_clock *clock, struct buffer *records)
{
	struct spe_queue *queue = spe->heap.items[0];
	struct {
		struct perf_record_header header;
		struct spe_record record;
	} given = {{.type = PERF_SPE, .size = sizeof(given)}, queue->records[queue->first]};
	bool has_thread = given.record.flags & SPE_HAS_THREAD;

	given.record.pid = has_thread ? PID_UNKNOWN : queue->pid;
	given.record.tid = has_thread ? given.record.tid : queue->tid;
	given.record.time = spe->is_timed ? given.record.time : 0;
	buffer_put_span(records, BYTES_OF(&given));
	queue->first = !queue->first;
	queue->held--;
	fill(spe, queue, clock);
	if (queue->held)
		heap_sink_top(&spe->heap, is_due_first);
	else
		heap_pop(&spe->heap, is_due_first);
}

/* Without context packets, these say which thread a CPU runs. Some are for the one that goes. */
static void follow_switch(struct perf_spe *spe, const struct perf_events *events, uint16_t version,
			  const struct perf_record *record)
{
	bool is_leaving = record->type != PERF_ITRACE_START && record->misc & MISC_SWITCH_OUT;
	struct span body = record->body;
	struct perf_origin origin;

	if ((record->type == PERF_SWITCH && is_leaving) ||
	    !perf_events_origin(events, version, record, &origin))
		return;
	if (is_leaving || record->type == PERF_ITRACE_START)
		BYTES_TAKE(&body, &origin.task);
	const uint64_t *number = map_find(&spe->by_cpu, origin.cpu);

	if (number) {
		spe->queues.items[*number - 1]->pid = origin.task.pid;
		spe->queues.items[*number - 1]->tid = origin.task.tid;
	}
}

/* False at their end. */
static bool peek_other(struct perf_spe *spe, struct perf_order *order, struct perf_record *record)
{
	if (span_empty(spe->others_left) && !spe->others_have_ended) {
		spe->others.count = 0;
		spe->others_have_ended = !perf_order_next(order, &spe->others);
		spe->others_left = buffer_span(&spe->others);
	}
	struct span rest = spe->others_left;

	return perf_record_take(&rest, record);
}

static bool is_switch(const struct perf_record *record)
{
	return record->type == PERF_ITRACE_START || record->type == PERF_SWITCH ||
	       record->type == PERF_SWITCH_CPU_WIDE;
}

bool perf_spe_next(struct perf_spe *spe, struct perf_order *order, struct buffer *records)
{
	const struct perf_events *events = order->events;
	/* A record becomes a far larger event, and a batch should stay in the cache. */
	size_t enough = batch_size() / 2 + 1;
	struct perf_record other;

	while (records->count < enough && peek_other(spe, order, &other)) {
		uint16_t version = stamped_type(&other) == PERF_SAMPLE
					   ? stamped_version(&other)
					   : perf_events_find(events, &other);
		uint64_t time = spe->is_timed && stamped_type(&other) < PERF_ATTR
					? perf_events_time(events, version, &other)
					: 0;

		while (spe->heap.count && ((struct spe_queue *)spe->heap.items[0])->due < time) {
			give_first(spe, &events->clock, records);
			if (records->count >= enough)
				return true;
		}
		if (!is_switch(&other))
			buffer_put_span(records, other.whole);
		else if (spe->is_timed)
			follow_switch(spe, events, version, &other);
		spe->others_left.at = other.whole.end;
	}
	while (records->count < enough && spe->heap.count)
		give_first(spe, &events->clock, records);
	return records->count;
}

void perf_spe_release(struct perf_spe *spe)
{
	ARRAY_EACH(queue, spe->queues) {
		ARRAY_RELEASE((*queue)->chunks);
		buffer_release(&(*queue)->bytes);
		free(*queue);
	}
	ARRAY_RELEASE(spe->queues);
	ARRAY_RELEASE(spe->heap);
	map_release(&spe->by_cpu);
	buffer_release(&spe->others);
}
