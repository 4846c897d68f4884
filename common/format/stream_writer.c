#include "format/stream_writer.h"

#include "base/io/output.h"
#include "base/timing.h"
#include "format/counted.h"
#include "format/input_formats.h"
#include "format/operands.h"
#include "format/stream.h"

static void set_labels(struct stream_labels *labels, struct span event, struct span comm)
{
	buffer_set(&labels->event, event);
	buffer_set(&labels->comm, comm);
}

/* Tallies wait for the end, and a boundary is written only between two recordings. */
static void tidy_events(struct stream_writer *writer, struct batch *batch)
{
	size_t kept = 0;

	if (writer->boundary_is_due)
		batch_prepend(batch, EVENT_RECORDING);
	writer->boundary_is_due = false;
	ARRAY_EACH(event, batch->events) {
		if (event->type == EVENT_TALLY) {
			named_counts_add(&writer->tallies, event->tally.name, event->tally.count);
		} else if (event->type != EVENT_RECORDING || writer->recording_is_open) {
			writer->recording_is_open = event->type != EVENT_RECORDING;
			batch->events.items[kept++] = *event;
		}
	}
	batch->events.count = kept;
}

static void follow(void *context, struct batch *batch, unsigned thread)
{
	struct stream_writer *writer = context;
	struct stream_labels *labels = &writer->labels;

	if (writer->follow)
		writer->follow(batch);
	tidy_events(writer, batch);
	set_labels(&writer->pieces[thread].labels, buffer_span(&labels->event),
		   buffer_span(&labels->comm));
	for (size_t i = batch->events.count; i--;) {
		const struct event *event = &batch->events.items[i];

		if (event->type == EVENT_SAMPLE)
			set_labels(labels, event->sample.event, event->sample.comm);
		else if (event->type == EVENT_RECORDING)
			set_labels(labels, span_of(""), span_of(""));
		else
			continue;
		break;
	}
}

static void put_label(struct buffer *text, const char *word, struct span *current,
		      struct span label)
{
	if (!span_equal(*current, label))
		stream_format_label(text, word, label);
	*current = label;
}

static void put_aside(struct stream_piece *piece, const struct batch *batch,
		      const struct event *event)
{
	size_t start = piece->maps_text.count;

	stream_format_event(&piece->maps_text, batch, event);
	struct span lines = buffer_span(&piece->maps_text);

	buffer_put(&piece->text, "maps ");
	buffer_put_hex(&piece->text,
		       stream_line_hash((struct span){lines.at + start, lines.end - 1}), 8);
	buffer_put_char(&piece->text, '\n');
}

static void work(void *context, struct batch *batch, unsigned thread)
{
	struct stream_writer *writer = context;
	struct stream_piece piece = writer->pieces[thread];
	struct span event_name = buffer_span(&piece.labels.event);
	struct span comm = buffer_span(&piece.labels.comm);

	ARRAY_EACH(event, batch->events) {
		if (event->type == EVENT_SAMPLE) {
			put_label(&piece.text, "on", &event_name, event->sample.event);
			put_label(&piece.text, "as", &comm, event->sample.comm);
		} else if (event->type == EVENT_RECORDING) {
			event_name = comm = span_of("");
		}
		if (writer->maps && event_describes_mappings(event->type))
			put_aside(&piece, batch, event);
		else
			stream_format_event(&piece.text, batch, event);
	}
	writer->pieces[thread] = piece;
}

static void deliver(void *context, struct batch *batch, unsigned thread)
{
	struct stream_writer *writer = context;

	(void)batch;
	output_drain(writer->out, &writer->pieces[thread].text);
	if (writer->maps)
		output_drain(writer->maps, &writer->pieces[thread].maps_text);
}

void stream_write_operands(struct stream_writer *writer, char **operands,
			   const struct input_settings *settings)
{
	struct stages stages = {.context = writer,
				.follow = follow,
				.work = work,
				.deliver = deliver,
				.wants_data = true};
	operand_list list = {0};
	struct input in;

	profile_write_start(writer->out);
	if (writer->maps) {
		profile_write_start(writer->maps);
		fputs("maps\n", writer->out);
	}
	operands_gather(&list, operands, &settings->list_files);
	ARRAY_EACH(operand, list) {
		operand_open(&in, operand, settings);
		enum input_format format = input_format_of(&in, settings->format, INPUT_SCRIPT);

		recording_read(&in, format, settings, &stages);
		if (writer->end_input)
			writer->end_input(in.name, format);
		input_release(&in);
		writer->boundary_is_due = true;
	}
	operands_release(&list);
	progress_clear();
}

static void release_labels(struct stream_labels *labels)
{
	buffer_release(&labels->event);
	buffer_release(&labels->comm);
}

static void release(struct stream_writer *writer)
{
	for (size_t i = 0; i < COUNT_OF(writer->pieces); i++) {
		release_labels(&writer->pieces[i].labels);
		buffer_release(&writer->pieces[i].text);
		buffer_release(&writer->pieces[i].maps_text);
	}
	release_labels(&writer->labels);
	named_counts_release(&writer->tallies);
}

void stream_writer_finish(struct stream_writer *writer)
{
	profile_write_head(writer->out, &(struct profile){.tallies = writer->tallies});
	if (writer->maps) {
		profile_write_end(writer->maps);
		output_close(writer->maps);
	}
	profile_write_end(writer->out);
	release(writer);
}
