#include "recording/perf_data/deferred.h"

enum {
	/* Past this, samples go on without their frames, so that searching stays cheap. */
	WAITING_LIMIT = 1 << 20,
};

/* Whether the record is a sample whose chain ends with the marker and a cookie. */
static bool awaits_frames(const struct perf_events *events, const struct perf_record *record,
			  struct perf_sample *sample)
{
	return stamped_type(record) == PERF_SAMPLE && stamped_version(record) &&
	       perf_sample_split(&events->versions[stamped_version(record)]->attr, record->body,
				 sample) &&
	       span_length(sample->chain) / WORD >= 2 &&
	       word_at(sample->chain.end - WORD - WORD) == CHAIN_DEFERRED;
}

/* Writes the sample with `frames` in place of the marker and cookie; a record holds 64 KiB. */
static void put_joined(struct buffer *out, const struct perf_record *record, struct span chain,
		       struct span frames)
{
	struct span before = {record->body.at, chain.at - WORD};
	struct span kept = {chain.at, chain.end - WORD - WORD};
	size_t bare_size = span_length(record->whole) - WORD - WORD;

	frames.end = frames.at + MIN(span_length(frames), (UINT16_MAX - bare_size) / WORD * WORD);
	uint64_t count = (span_length(kept) + span_length(frames)) / WORD;
	struct perf_record_header header = {record->type, record->misc,
					    (uint16_t)(bare_size + span_length(frames))};

	buffer_put_span(out, BYTES_OF(&header));
	buffer_put_span(out, before);
	buffer_put_span(out, BYTES_OF(&count));
	buffer_put_span(out, kept);
	buffer_put_span(out, frames);
	buffer_put_span(out, (struct span){chain.end, record->whole.end});
}

/* Lets a thread's samples go on. Those with another cookie have missed their frames for good. */
static void release_thread(struct perf_deferred *deferred, const struct perf_events *events,
			   int32_t tid, uint64_t cookie, struct span frames)
{
	struct span waiting = buffer_span(&deferred->waiting);
	char *kept = deferred->waiting.items;
	struct perf_record record;
	struct perf_sample sample;

	while (perf_record_take(&waiting, &record)) {
		if (!awaits_frames(events, &record, &sample) || sample.task.tid != tid) {
			memmove(kept, record.whole.at, span_length(record.whole));
			kept += span_length(record.whole);
		} else if (word_at(sample.chain.end - WORD) == cookie) {
			put_joined(&deferred->joined, &record, sample.chain, frames);
		} else {
			buffer_put_span(&deferred->joined, record.whole);
		}
	}
	buffer_commit(&deferred->waiting, kept);
}

/* A cookie, a count, the frames, and the usual trailer, which starts with pid and tid. */
static void take_frames(struct perf_deferred *deferred, const struct perf_events *events,
			struct span body)
{
	uint64_t cookie, count;
	struct span frames;
	int32_t pid, tid;

	if (BYTES_TAKE(&body, &cookie) && BYTES_TAKE(&body, &count) &&
	    bytes_split(&body, count, WORD, &frames) && BYTES_TAKE(&body, &pid) &&
	    BYTES_TAKE(&body, &tid))
		release_thread(deferred, events, tid, cookie, frames);
}

/* A thread that exits never leaves the kernel again. */
static void take_exit(struct perf_deferred *deferred, const struct perf_events *events,
		      struct span body)
{
	struct perf_task task;

	if (BYTES_TAKE(&body, &task))
		release_thread(deferred, events, task.tid, 0, span_of(""));
}

void perf_deferred_join(struct perf_deferred *deferred, const struct perf_events *events,
			struct buffer *records)
{
	struct span rest = buffer_span(records);
	struct perf_record record;
	struct perf_sample sample;

	deferred->joined.count = 0;
	while (perf_record_take(&rest, &record)) {
		if (record.type == PERF_EXIT && !perf_record_is_guests(&record))
			take_exit(deferred, events, record.body);
		if (record.type == PERF_DEFERRED_CHAIN)
			take_frames(deferred, events, record.body);
		else if (awaits_frames(events, &record, &sample))
			buffer_put_span(&deferred->waiting, record.whole);
		else
			buffer_put_span(&deferred->joined, record.whole);
		if (deferred->waiting.count > WAITING_LIMIT)
			perf_deferred_flush(deferred, &deferred->joined);
	}
	buffer_set(records, buffer_span(&deferred->joined));
}

bool perf_deferred_flush(struct perf_deferred *deferred, struct buffer *records)
{
	struct span waiting = buffer_span(&deferred->waiting);

	buffer_put_span(records, waiting);
	deferred->waiting.count = 0;
	return !span_empty(waiting);
}

void perf_deferred_release(struct perf_deferred *deferred)
{
	buffer_release(&deferred->waiting);
	buffer_release(&deferred->joined);
}
