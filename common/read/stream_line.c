#include "read/stream_line.h"

#include "base/escape.h"
#include "read/script_columns.h"

const char *const stream_words[EVENT_TYPES] = {
	[EVENT_MAPPING] = "map",	 [EVENT_FORK] = "fork",
	[EVENT_RUNNING] = "running",	 [EVENT_EXEC] = "exec",
	[EVENT_COMM] = "comm",		 [EVENT_EXIT] = "exit",
	[EVENT_BUILD_ID] = "id",	 [EVENT_MODULE] = "file",
	[EVENT_TALLY] = "tally",	 [EVENT_RECORDING] = "recording",
	[EVENT_UNORDERED] = "unordered",
};

const char *const mapping_use_names[3] = {"code", "data", "hint"};

uint32_t stream_line_hash(struct span line)
{
	line = span_trim(line);
	return (uint32_t)hash_bytes(line.at, span_length(line));
}

static noreturn void die_bad(const char *what, struct span text)
{
	die("bad %s '%s'", what, printable_span(span_take_word(&text)));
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
		die_bad("task", word);
}

static uint64_t take_address(struct span *text)
{
	struct span word = span_take_word(text), digits = word;
	uint64_t value;

	if (!span_take(&digits, "0x") || !span_to_hex(digits, &value))
		die_bad("address", word);
	return value;
}

static uint64_t take_decimal(struct span *text)
{
	struct span word = span_take_word(text);
	uint64_t value;

	if (!span_to_decimal(word, &value))
		die_bad("number", word);
	return value;
}

static void take_id(struct span *text, struct build_id *id)
{
	struct span word = span_take_word(text);

	if (!build_id_parse(word, id))
		die_bad("build id", word);
}

/* map 4242/4242 0x55d0c0a01000 0x2000 0x1000 code 131074 - /opt/demo/app */
static void parse_mapping(struct span text, struct mapping_event *mapping)
{
	parse_task(span_take_word(&text), &mapping->pid, &mapping->tid);
	mapping->start = take_address(&text);
	mapping->length = take_address(&text);
	mapping->offset = take_address(&text);
	struct span use = span_take_word(&text);

	while (!span_is(use, mapping_use_names[mapping->use]))
		if (++mapping->use == COUNT_OF(mapping_use_names))
			die_bad("use", use);
	mapping->inode = take_decimal(&text);
	take_id(&text, &mapping->id);
	mapping->path = parse_path(text);
}

static inline bool take_byte(struct span *text, char byte)
{
	if (text->at == text->end || *text->at != byte)
		return false;
	text->at++;
	return true;
}

/* 2:2430, k1:100 in the kernel, 0 for none; ? or k? when in no file */
static inline bool take_spot(struct span *text, uint64_t *spot)
{
	uint64_t kernel = take_byte(text, 'k') ? SPOT_KERNEL : 0, module, offset;

	*spot = kernel | SPOT_UNMAPPED;
	if (take_byte(text, '?'))
		return true;
	if (!span_take_decimal(text, &module))
		return false;
	*spot = 0;
	if (!module)
		return !kernel;
	if (module > MODULE_LIMIT || !take_byte(text, ':') || !span_take_hex(text, &offset) ||
	    offset >= SPOT_OFFSET_LIMIT)
		return false;
	*spot = kernel | spot_make((uint32_t)module, offset);
	return true;
}

static inline bool take_place(struct span *text, bool placed, uint64_t *place)
{
	return placed ? take_spot(text, place) : span_take_hex(text, place);
}

static bool take_entry_flags(struct span *text, struct entry *entry)
{
	for (struct span flags = span_take_word(text); !span_empty(flags);) {
		struct span flag = span_take_until(&flags, '/');

		if (span_is(flag, "M"))
			entry->mispredicted = true;
		else if (span_is(flag, "W"))
			entry->wrong_path = true;
		else if (!kind_parse(flag, &entry->kind) || entry->kind > KIND_UNTAKEN)
			return false;
	}
	return true;
}

/* What follows FROM in 55d0c0a01210/+20/M/cond */
static inline bool take_entry(struct span *text, bool placed, struct entry *entry)
{
	if (!span_empty(*text) && (*text->at == '+' || *text->at == '-')) {
		bool backwards = *text->at++ == '-';
		uint64_t distance;

		if (!span_take_hex(text, &distance))
			return false;
		entry->to = entry->from + (backwards ? -distance : distance);
		if (placed &&
		    ((entry->to ^ entry->from) >> SPOT_OFFSET_BITS || !spot_module(entry->to)))
			return false;
	} else if (!take_place(text, placed, &entry->to)) {
		return false;
	}
	return !take_byte(text, '/') || take_entry_flags(text, entry);
}

/* ^2418(/opt/demo/lib/libwork.so); a frame without a path is in the file of the one before. */
static bool take_frame(struct span *text, struct sample *sample, struct batch *batch)
{
	struct frame frame = {0};

	if (span_take(text, "lost")) {
		sample->flags |= SAMPLE_FRAMES_LOST;
		return true;
	}
	if (!take_place(text, sample->flags & SAMPLE_PLACED, &frame.address))
		return false;
	if (take_byte(text, '(')) {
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
	if (take_byte(text, '?')) {
		sample->flags |= SAMPLE_DATA_OUTSIDE;
		return true;
	}
	if (take_byte(text, '='))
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

	if (!take_place(text, placed, &address)) {
		*text = start;
		return take_marked_field(text, sample, batch);
	}
	if (!take_byte(text, '/')) {
		bool is_first = !(sample->flags & SAMPLE_HAS_IP) &&
				batch->entries.count == sample->first_entry;

		sample->flags |= SAMPLE_HAS_IP;
		sample->ip = address;
		return is_first;
	}
	struct entry *entry = ARRAY_PUSH(batch->entries);

	*entry = (struct entry){.from = address};
	return take_entry(text, placed, entry);
}

/* s 4242/4243 @8100.00125 55d0c0a01130 55d0c0a01250/-12c/ret 7f3a5c212440/55d0c0a01244/M */
static void parse_sample(struct span text, uint32_t flags, struct batch *batch)
{
	struct sample *sample = batch_start_sample(batch);

	sample->flags = flags;
	parse_task(span_take_word(&text), &sample->pid, &sample->tid);
	for (span_take_blanks(&text); !span_empty(text); span_take_blanks(&text)) {
		struct span field = text;

		if (!take_field(&text, sample, batch) || (!span_empty(text) && !is_blank(*text.at)))
			die_bad("field", field);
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
		event->file.number = (uint32_t)(take_decimal(&text) & MODULE_LIMIT);
		take_id(&text, &event->file.id);
		event->file.space = parse_path(span_take_word(&text));
		event->file.path = parse_path(text);
		if (span_empty(event->file.space))
			die("the line ends where its space should be");
		return;
	case EVENT_BUILD_ID:
		take_id(&text, &event->file.id);
		event->file.path = parse_path(text);
		return;
	case EVENT_TALLY:
		event->tally.count = take_decimal(&text);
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
	for (enum event_type type = 0; type < EVENT_TYPES; type++) {
		if (stream_words[type] && span_is(word, stream_words[type])) {
			parse_event(rest, batch_add(batch, type));
			return true;
		}
	}
	return false;
}
