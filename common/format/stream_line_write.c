#include <inttypes.h>

#include "base/escape.h"
#include "base/vector.h"
#include "format/column.h"
#include "format/stream.h"
#include "format/stream_entries.h"

enum {
	FIELDS_ROOM = 9 * NUMBER_ROOM,
};

void stream_format_label(struct buffer *text, const char *word, struct span label)
{
	buffer_put(text, word);
	buffer_put_char(text, ' ');
	column_put_text(text, label, escape_line);
	buffer_put_char(text, '\n');
}

static char *format_task_number(char *to, int32_t number)
{
	return number == -1 ? stpcpy(to, "-1") : format_decimal(to, (uint32_t)number);
}

static char *format_task(char *to, int32_t pid, int32_t tid)
{
	*to++ = ' ';
	if (tid == PID_UNKNOWN)
		return stpcpy(to, "-");
	if (pid != PID_UNKNOWN) {
		to = format_task_number(to, pid);
		*to++ = '/';
	}
	return format_task_number(to, tid);
}

static void put_task(struct buffer *text, int32_t pid, int32_t tid)
{
	buffer_commit(text, format_task(buffer_reserve(text, FIELDS_ROOM), pid, tid));
}

static char *format_time(char *to, uint64_t time)
{
	to = format_decimal(stpcpy(to, " @"), time / 1000000000);
	/* The leading 1 keeps the fraction's zeros, and becomes the point. */
	char *end = format_decimal(to, 1000000000 + time % 1000000000);

	*to = '.';
	while (end > to + 2 && end[-1] == '0')
		end--;
	return end;
}

static char *format_fields(char *to, const struct sample *sample)
{
	bool placed = sample->flags & SAMPLE_PLACED;

	*to++ = placed ? 'p' : 's';
	to = format_task(to, placed && sample->pid == sample->tid ? PID_UNKNOWN : sample->pid,
			 sample->tid);
	if (sample->flags & SAMPLE_NO_MAPPINGS)
		to = stpcpy(to, " !");
	if (sample->flags & SAMPLE_AGAIN)
		to = stpcpy(to, " &");
	if (sample->flags & SAMPLE_FILTERED)
		to = stpcpy(to, " ~");
	if (sample->flags & SAMPLE_SHOWS_PERIOD)
		to = format_decimal(stpcpy(to, " %"), sample->period);
	if (sample->repeats != 1)
		to = format_decimal(stpcpy(to, " *"), sample->repeats);
	if (sample->flags & SAMPLE_HAS_TIME)
		to = format_time(to, sample->time);
	if (sample->flags & SAMPLE_HAS_IP)
		to = stream_address_format(stpcpy(to, " "), sample->ip, placed);
	if (sample->flags & SAMPLE_DATA_OUTSIDE)
		to = stpcpy(to, " =?");
	else if (sample->flags & SAMPLE_HAS_DATA)
		to = format_hex(stpcpy(to, sample->flags & SAMPLE_DATA_INSIDE ? " ==" : " ="),
				sample->data, 1);
	return sample->flags & SAMPLE_FRAMES_LOST ? stpcpy(to, " ^lost") : to;
}

static void put_frames(struct buffer *text, const struct batch *batch, const struct sample *sample)
{
	struct span path = {0};

	for (uint32_t i = 0; i < sample->frame_count; i++) {
		const struct frame *frame = &batch->frames.items[sample->first_frame + i];
		char *to = stpcpy(buffer_reserve(text, ENTRY_ROOM), " ^");

		buffer_commit(text, stream_address_format(to, frame->address,
							  sample->flags & SAMPLE_PLACED));
		if (span_equal(frame->path, path))
			continue;
		path = frame->path;
		buffer_put_char(text, '(');
		column_put_text(text, path, escape_word);
		buffer_put_char(text, ')');
	}
}

static void put_entries(struct buffer *text, const struct batch *batch, const struct sample *sample)
{
	bool placed = sample->flags & SAMPLE_PLACED;
	const struct branch_entry *entry = batch->entries.items + sample->first_entry;
	const struct branch_entry *end = entry + sample->entry_count;
	char *to = buffer_reserve(text, (size_t)sample->entry_count * ENTRY_ROOM);

	while (entry < end) {
		if (VECTORS_ARE_USABLE)
			to = stream_entries_format(to, &entry, end, placed);
		if (entry < end)
			to = stream_entry_format(to, entry++, placed);
	}
	buffer_commit(text, to);
}

static void put_sample(struct buffer *text, const struct batch *batch, const struct sample *sample)
{
	buffer_commit(text, format_fields(buffer_reserve(text, FIELDS_ROOM), sample));
	put_frames(text, batch, sample);
	if (sample->entry_count)
		put_entries(text, batch, sample);
}

static void put_mapping(struct buffer *text, const struct mapping_event *mapping)
{
	put_task(text, mapping->pid, mapping->tid);
	buffer_printf(text, " 0x%" PRIx64 " 0x%" PRIx64 " 0x%" PRIx64 " %s %" PRIu64 " %s ",
		      mapping->start, mapping->length, mapping->offset,
		      mapping_use_names[mapping->use], mapping->stamp.inode,
		      build_id_format(&mapping->id).text);
	column_put_text(text, mapping->path, escape_line);
}

static void put_file(struct buffer *text, const struct event *event)
{
	if (event->type == EVENT_MODULE)
		buffer_printf(text, " %" PRIu32, event->file.number);
	buffer_printf(text, " %s ", build_id_format(&event->file.id).text);
	if (event->type == EVENT_MODULE) {
		column_put_text(text, event->file.space, escape_word);
		buffer_put_char(text, ' ');
	}
	column_put_text(text, event->file.path, escape_line);
}

static void put_details(struct buffer *text, const struct event *event)
{
	switch (event->type) {
	case EVENT_MAPPING:
		put_mapping(text, &event->mapping);
		break;
	case EVENT_EXEC:
	case EVENT_COMM:
		put_task(text, event->task.pid, event->task.tid);
		buffer_put_char(text, ' ');
		column_put_text(text, event->task.comm, escape_line);
		break;
	case EVENT_FORK:
	case EVENT_RUNNING:
	case EVENT_EXIT:
		put_task(text, event->task.pid, event->task.tid);
		put_task(text, event->task.parent_pid, event->task.parent_tid);
		break;
	case EVENT_BUILD_ID:
	case EVENT_MODULE:
		put_file(text, event);
		break;
	case EVENT_AMBIGUOUS:
		buffer_printf(text, " %" PRIu32, event->file.number);
		break;
	case EVENT_TALLY:
		buffer_printf(text, " %" PRIu64 " ", event->tally.count);
		column_put_text(text, event->tally.name, escape_word);
		break;
	default:
		break;
	}
}

void stream_format_event(struct buffer *text, const struct batch *batch, const struct event *event)
{
	if (event->type == EVENT_SAMPLE) {
		put_sample(text, batch, &event->sample);
	} else if (event->type == EVENT_MAPPING && event->mapping.rank) {
		buffer_printf(text, "remap %" PRIu32, event->mapping.rank + 1);
		put_mapping(text, &event->mapping);
	} else {
		buffer_put(text, stream_words[event->type]);
		put_details(text, event);
	}
	buffer_put_char(text, '\n');
}
