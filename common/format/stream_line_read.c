#include "format/stream.h"

#include "base/escape.h"
#include "base/vector.h"
#include "format/column.h"
#include "format/stream_entries.h"
#include "recording/perf_script/columns.h"

const char *const stream_words[EVENT_TYPES] = {
	[EVENT_MAPPING] = "map",	 [EVENT_FORK] = "fork",
	[EVENT_RUNNING] = "running",	 [EVENT_EXEC] = "exec",
	[EVENT_COMM] = "comm",		 [EVENT_EXIT] = "exit",
	[EVENT_BUILD_ID] = "id",	 [EVENT_MODULE] = "file",
	[EVENT_TALLY] = "tally",	 [EVENT_RECORDING] = "recording",
	[EVENT_UNORDERED] = "unordered", [EVENT_AMBIGUOUS] = "ambiguous",
};

const char *const mapping_use_names[3] = {"code", "data", "hint"};

uint32_t stream_line_hash(struct span line)
{
	line = span_trim(line);
	return (uint32_t)hash_bytes(line.at, span_length(line));
}

struct span stream_text_parse(struct span text)
{
	text = span_trim(text);
	if (span_is(text, "-"))
		return (struct span){0};
	const char *end = unescape((char *)text.at, text);

	if (!end)
		die("bad escape: expected \\x and two hex digits");
	return (struct span){text.at, end};
}

static struct span parse_path(struct span text)
{
	struct span path = stream_text_parse(text);

	if (span_has_nul(path))
		die("a path holds a NUL");
	return path;
}

static uint32_t parse_file_number(struct span word, uint32_t least)
{
	uint64_t number = column_decimal(word, "number");

	if (number < least || number > MODULE_LIMIT)
		die("bad file number '%s'; it goes from %u to %d", printable_span(word), least,
		    MODULE_LIMIT);
	return (uint32_t)number;
}

/* 4242/4243, a lone number that may be either, or - */
static void parse_task(struct span word, int32_t *pid, int32_t *tid)
{
	struct span rest = word;

	*pid = *tid = PID_UNKNOWN;
	if (span_is(word, "-"))
		return;
	bool valid = task_number_take(&rest, tid);

	if (valid && span_take(&rest, "/")) {
		*pid = *tid;
		valid = task_number_take(&rest, tid);
	}
	if (!valid || !span_empty(rest))
		die_of_column("task", word);
}

/* map 4242/4242 0x55d0c0a01000 0x2000 0x1000 code 131074 - /opt/demo/app */
static void parse_mapping(struct span text, struct mapping_event *mapping)
{
	parse_task(span_take_word(&text), &mapping->pid, &mapping->tid);
	mapping->start = column_hex(span_take_word(&text), "address");
	mapping->length = column_hex(span_take_word(&text), "address");
	mapping->offset = column_hex(span_take_word(&text), "address");
	struct span use = span_take_word(&text);

	while (!span_is(use, mapping_use_names[mapping->use]))
		if (++mapping->use == COUNT_OF(mapping_use_names))
			die_of_column("use", use);
	mapping->stamp.inode = column_decimal(span_take_word(&text), "number");
	mapping->id = column_build_id(span_take_word(&text));
	mapping->path = parse_path(text);
}

/* ^2418(/opt/demo/lib/libwork.so); a frame without a path is in the file of the one before. */
static bool take_frame(struct span *text, struct sample *sample, struct batch *batch)
{
	struct frame frame = {0};

	if (span_take(text, "lost")) {
		sample->flags |= SAMPLE_FRAMES_LOST;
		return true;
	}
	if (!stream_address_take(text, sample->flags & SAMPLE_PLACED, &frame.address))
		return false;
	if (span_take(text, "(")) {
		struct span path = span_take_word(text);

		if (!span_drop_suffix(&path, ")"))
			return false;
		frame.path = parse_path(path);
	} else if (batch->frames.count > sample->first_frame) {
		frame.path = batch->frames.items[batch->frames.count - 1].path;
	}
	*ARRAY_PUSH(batch->frames) = frame;
	return true;
}

static bool take_data(struct span *text, struct sample *sample)
{
	sample->flags |= SAMPLE_HAS_DATA;
	if (span_take(text, "?")) {
		sample->flags |= SAMPLE_DATA_OUTSIDE;
		return true;
	}
	if (span_take(text, "="))
		sample->flags |= SAMPLE_DATA_INSIDE;
	return span_take_hex(text, &sample->data);
}

static bool take_marked_field(struct span *text, struct sample *sample, struct batch *batch)
{
	switch (*text->at++) {
	case '@':
		sample->flags |= SAMPLE_HAS_TIME;
		return time_parse(span_take_word(text), &sample->time);
	case '=':
		return take_data(text, sample);
	case '*':
		return span_take_decimal(text, &sample->repeats);
	case '^':
		return take_frame(text, sample, batch);
	case '!':
		sample->flags |= SAMPLE_NO_MAPPINGS;
		return true;
	case '~':
		sample->flags |= SAMPLE_FILTERED;
		return true;
	case '%':
		sample->flags |= SAMPLE_SHOWS_PERIOD;
		return span_take_decimal(text, &sample->period);
	case '&':
		sample->flags |= SAMPLE_AGAIN;
		return true;
	default:
		return false;
	}
}

static inline bool take_field(struct span *text, struct sample *sample, struct batch *batch)
{
	bool placed = sample->flags & SAMPLE_PLACED;
	struct span start = *text;
	uint64_t address;

	if (!stream_address_take(text, placed, &address)) {
		*text = start;
		return take_marked_field(text, sample, batch);
	}
	if (!span_take(text, "/")) {
		bool is_first = !(sample->flags & SAMPLE_HAS_IP) &&
				batch->entries.count == sample->first_entry;

		sample->flags |= SAMPLE_HAS_IP;
		sample->ip = address;
		return is_first;
	}
	struct branch_entry *entry = ARRAY_PUSH(batch->entries);

	*entry = (struct branch_entry){.from = address};
	return stream_entry_take_rest(text, placed, entry);
}

/* Takes a run of entries in the module of the one before, if such a run comes next. */
static void take_common_entries(struct span *text, bool placed, struct batch *batch)
{
	ARRAY_RESERVE(batch->entries, span_length(*text) / strlen("1/+1 ") + 2);
	struct branch_entry *out = batch->entries.items + batch->entries.count;

	text->at = stream_entries_scan(*text, placed, out[-1].from, &out);
	batch->entries.count = (size_t)(out - batch->entries.items);
}

/* s 4242/4243 @8100.00125 55d0c0a01130 55d0c0a01250/-12c/ret 7f3a5c212440/55d0c0a01244/M */
static void parse_sample(struct span text, uint32_t flags, struct batch *batch)
{
	struct sample *sample = batch_start_sample(batch);

	sample->flags = flags;
	parse_task(span_take_word(&text), &sample->pid, &sample->tid);
	for (span_take_blanks(&text); !span_empty(text); span_take_blanks(&text)) {
		struct span field = text;

		if (VECTORS_ARE_USABLE && batch->entries.count && *text.at != '^')
			take_common_entries(&text, flags & SAMPLE_PLACED, batch);
		if (text.at > field.at)
			continue;
		if (!take_field(&text, sample, batch) || (!span_empty(text) && !is_blank(*text.at)))
			die_of_column("field", span_take_word(&field));
	}
	batch_end_sample(batch, sample);
}

static void parse_event(struct span text, struct event *event)
{
	struct task_event *task = &event->task;

	switch (event->type) {
	case EVENT_MAPPING:
		parse_mapping(text, &event->mapping);
		return;
	case EVENT_EXEC:
	case EVENT_COMM:
		parse_task(span_take_word(&text), &task->pid, &task->tid);
		task->comm = stream_text_parse(text);
		return;
	case EVENT_FORK:
	case EVENT_RUNNING:
	case EVENT_EXIT:
		parse_task(span_take_word(&text), &task->pid, &task->tid);
		parse_task(span_take_word(&text), &task->parent_pid, &task->parent_tid);
		break;
	case EVENT_MODULE:
		event->file.number = parse_file_number(span_take_word(&text), 1);
		event->file.id = column_build_id(span_take_word(&text));
		event->file.space = parse_path(span_take_word(&text));
		event->file.path = parse_path(text);
		if (span_empty(event->file.space))
			die("the line ends where its space should be");
		return;
	case EVENT_AMBIGUOUS:
		event->file.number = parse_file_number(span_take_word(&text), 1);
		break;
	case EVENT_BUILD_ID:
		event->file.id = column_build_id(span_take_word(&text));
		event->file.path = parse_path(text);
		return;
	case EVENT_TALLY:
		event->tally.count = column_decimal(span_take_word(&text), "number");
		event->tally.name = stream_text_parse(span_take_word(&text));
		if (span_empty(event->tally.name))
			die("the line ends where its name should be");
		break;
	default:
		break;
	}
	if (!span_empty(span_trim(text)))
		die("unexpected '%s' after the last column", printable_span(span_trim(text)));
}

bool stream_line_parse(struct span word, struct span rest, struct batch *batch)
{
	if (span_is(word, "s") || span_is(word, "p")) {
		parse_sample(rest, *word.at == 'p' ? SAMPLE_PLACED : 0, batch);
		return true;
	}
	if (span_is(word, "remap")) {
		struct mapping_event *mapping = &batch_add(batch, EVENT_MAPPING)->mapping;

		mapping->rank = parse_file_number(span_take_word(&rest), 2) - 1;
		parse_mapping(rest, mapping);
		return true;
	}
	for (enum event_type type = 0; type < EVENT_TYPES; type++) {
		if (stream_words[type] && span_is(word, stream_words[type])) {
			parse_event(rest, batch_add(batch, type));
			return true;
		}
	}
	return false;
}
