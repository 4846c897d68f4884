#include "recording/event.h"

struct event *batch_add(struct batch *batch, enum event_type type)
{
	static const struct event blank;
	struct event *event = ARRAY_PUSH(batch->events);

	*event = blank;
	event->type = type;
	return event;
}

void batch_prepend(struct batch *batch, enum event_type type)
{
	struct event added = *batch_add(batch, type);

	memmove(batch->events.items + 1, batch->events.items,
		(batch->events.count - 1) * sizeof(added));
	batch->events.items[0] = added;
}

struct sample *batch_start_sample(struct batch *batch)
{
	struct event *event = ARRAY_PUSH(batch->events);

	event->type = EVENT_SAMPLE;
	batch_open_sample(batch, &event->sample, 0, 1);
	return &event->sample;
}

void batch_end_sample(struct batch *batch, struct sample *sample)
{
	sample->entry_count = (uint32_t)(batch->entries.count - sample->first_entry);
	sample->frame_count = (uint32_t)(batch->frames.count - sample->first_frame);
	if (sample->entry_count > SAMPLE_DEPTH_LIMIT || sample->frame_count > SAMPLE_DEPTH_LIMIT)
		die("a sample has more than the limit of %d %s", SAMPLE_DEPTH_LIMIT,
		    sample->entry_count > SAMPLE_DEPTH_LIMIT ? "branch entries" : "frames");
}

void batch_tally(struct batch *batch, const char *name, uint64_t count)
{
	if (!count)
		return;
	struct event *event = batch_add(batch, EVENT_TALLY);

	event->tally.name = span_of(name);
	event->tally.count = count;
}

void batch_clear(struct batch *batch)
{
	batch->bytes.count = batch->events.count = batch->entries.count = batch->frames.count = 0;
}

void batch_release(struct batch *batch)
{
	buffer_release(&batch->bytes);
	ARRAY_RELEASE(batch->events);
	ARRAY_RELEASE(batch->entries);
	ARRAY_RELEASE(batch->frames);
	ARRAY_RELEASE(batch->modules);
	buffer_release(&batch->comms);
	free(batch->scratch);
	batch->scratch = NULL;
}
