#include <inttypes.h>

#include "format/counted.h"
#include "format/stream.h"
#include "recording/lines.h"

enum label {
	LABEL_EVENT,
	LABEL_COMM,
	LABELS,
};

/* "on EVENT" and "as COMM" hold for the samples after them, also in later batches. */
struct label_state {
	struct span text;
	bool set;
	size_t set_at; /* the number of events before the batch first set it */
};

struct scratch {
	struct line_cursor lines;
	struct markers markers;
	struct label_state labels[LABELS];
	bool has_records, was_cut;
};

struct stream {
	struct line_source lines;
	struct input *maps;
	struct markers markers, maps_markers;
	struct buffer restored;
	struct names label_texts;
	struct span labels[LABELS];
	bool has_records, was_cut;
};

bool stream_is_split(struct input *in)
{
	struct span text = input_peek(in, 4096);

	for (int i = 0; i < 8; i++)
		if (span_is(span_trim(span_take_line(&text)), "maps"))
			return true;
	return false;
}

static bool next_maps_record(struct stream *stream, struct span *line)
{
	while (input_line(stream->maps, line)) {
		if (span_starts(*line, "#"))
			markers_note(&stream->maps_markers, *line);
		else if (!span_empty(span_trim(*line)) && !stream->maps->line_was_cut)
			return true;
	}
	markers_check(&stream->maps_markers, stream->maps->name);
	return false;
}

static noreturn void die_of_stale_maps(const struct stream *stream)
{
	die("%s:%" PRIu64
	    ": these are not the mappings of the samples in %s; write both again with one "
	    "run of 'pa-split --mmap'",
	    stream->maps->name, stream->maps->line, stream->lines.in->name);
}

/* Puts each record of the maps file back where "maps HASH" marks its place. */
static void restore_maps(struct stream *stream, struct batch *batch)
{
	struct span text = batch_text(batch);

	if (!span_starts(text, "maps ") && !span_find(text, "\nmaps "))
		return;
	stream->restored.count = 0;
	while (!span_empty(text)) {
		struct span line = span_take_line(&text), mark = line, record;
		uint64_t hash;

		if (text.at[-1] != '\n' || !span_take(&mark, "maps ") ||
		    !span_to_hex(span_trim(mark), &hash)) {
			buffer_put_span(&stream->restored, (struct span){line.at, text.at});
			continue;
		}
		if (!next_maps_record(stream, &record) || stream_line_hash(record) != hash)
			die_of_stale_maps(stream);
		buffer_put_span(&stream->restored, record);
		buffer_put_char(&stream->restored, '\n');
	}
	batch_set_text(batch, buffer_span(&stream->restored));
}

static bool fetch(struct event_source *source, struct batch *batch)
{
	struct stream *stream = (struct stream *)source;

	if (!line_source_fetch(source, batch))
		return false;
	if (stream->maps)
		restore_maps(stream, batch);
	return true;
}

static void set_label(struct batch *batch, enum label label, struct span text)
{
	struct label_state *state = &((struct scratch *)batch->scratch)->labels[label];

	if (!state->set)
		state->set_at = batch->events.count;
	state->set = true;
	state->text = text;
}

static void follow_labels(struct batch *batch)
{
	const struct scratch *scratch = batch->scratch;
	struct event *event = &batch->events.items[batch->events.count - 1];

	if (event->type == EVENT_SAMPLE) {
		event->sample.event = scratch->labels[LABEL_EVENT].text;
		event->sample.comm = scratch->labels[LABEL_COMM].text;
	} else if (event->type == EVENT_RECORDING) {
		set_label(batch, LABEL_EVENT, (struct span){0});
		set_label(batch, LABEL_COMM, (struct span){0});
	}
}

static void parse_record(struct batch *batch, struct span word, struct span rest)
{
	if (stream_line_parse(word, rest, batch))
		follow_labels(batch);
	else if (span_is(word, "on") || span_is(word, "as"))
		set_label(batch, *word.at == 'o' ? LABEL_EVENT : LABEL_COMM,
			  stream_text_parse(rest));
	else if (!span_is(word, "maps"))
		die("unknown record '%s' among samples", printable_span(word));
	else if (!span_empty(span_trim(rest)))
		die("the mappings of these samples were split off; give their file with --maps");
}

static void parse_lines(const struct line_source *source, struct batch *batch,
			struct line_cursor *lines)
{
	struct scratch *scratch = batch->scratch;

	(void)source;
	memset(&scratch->markers, 0, sizeof(*scratch) - offsetof(struct scratch, markers));
	for (struct span line; line_next(lines, &line);) {
		struct span rest = line, word = span_take_word(&rest);

		if (span_empty(word))
			continue;
		if (*word.at != '#' && line_is_cut(lines)) {
			scratch->was_cut = true;
		} else if (*word.at != '#') {
			scratch->has_records = true;
			parse_record(batch, word, rest);
		} else if (markers_note(&scratch->markers, line)) {
			batch_add(batch, EVENT_RECORDING);
			follow_labels(batch);
		}
	}
}

static void inherit_label(struct stream *stream, struct batch *batch, enum label label)
{
	const struct label_state *state = &((struct scratch *)batch->scratch)->labels[label];

	for (size_t i = 0; i < (state->set ? state->set_at : batch->events.count); i++) {
		struct sample *sample = &batch->events.items[i].sample;

		if (batch->events.items[i].type == EVENT_SAMPLE)
			*(label == LABEL_EVENT ? &sample->event : &sample->comm) =
				stream->labels[label];
	}
	if (state->set) {
		uint32_t number = names_add(&stream->label_texts, state->text);

		stream->labels[label] = stream->label_texts.texts.items[number];
	}
}

static void review(struct event_source *source, struct batch *batch)
{
	struct stream *stream = (struct stream *)source;
	const struct scratch *scratch = batch->scratch;

	line_source_review(source, batch);
	stream->markers.starts += scratch->markers.starts;
	stream->markers.ends += scratch->markers.ends;
	stream->has_records |= scratch->has_records || scratch->markers.starts;
	stream->was_cut |= scratch->was_cut;
	inherit_label(stream, batch, LABEL_EVENT);
	inherit_label(stream, batch, LABEL_COMM);
}

static void finish(struct event_source *source, struct batch *batch)
{
	struct stream *stream = (struct stream *)source;
	const char *name = stream->lines.in->name;
	struct span record;

	(void)batch;
	markers_check(&stream->markers, name);
	if (stream->was_cut)
		die("%s:%" PRIu64 ": the last line is cut short", name, stream->lines.lines);
	if (!stream->has_records)
		die("%s is empty", name);
	if (stream->maps && next_maps_record(stream, &record))
		die_of_stale_maps(stream);
	if (stream->maps && !stream->maps_markers.starts && !stream->maps->line)
		die("%s is empty; pa-split must finish it before it is read", stream->maps->name);
}

static void release(struct event_source *source)
{
	struct stream *stream = (struct stream *)source;

	buffer_release(&stream->restored);
	names_release(&stream->label_texts);
}

void stream_read_split(struct input *in, const struct source_settings *settings,
		       const struct stages *stages, struct input *maps)
{
	struct stream stream = {
		.lines = line_source_of(in, settings, parse_lines, sizeof(struct scratch)),
		.maps = maps};
	struct event_source *source = &stream.lines.source;

	source->fetch = fetch;
	source->review = review;
	source->finish = finish;
	source->release = release;
	pipeline_run(source, stages, in->size);
}

void stream_read(struct input *in, const struct source_settings *settings,
		 const struct stages *stages)
{
	stream_read_split(in, settings, stages, NULL);
}
