#include "recording/perf_script/line.h"

#include "recording/perf_script/brstack.h"
#include "recording/perf_script/columns.h"

#define MARKER "PERF_RECORD_"

enum {
	/* Where a frame's address ends once its tab has been expanded. */
	EXPANDED_FRAME_WIDTH = 24,
};

const char *script_record_find(struct span line)
{
	/* A comm can hold the marker, but is too short for a record's whole name. */
	for (const char *marker; (marker = span_find(line, MARKER));) {
		line.at = marker;
		if (span_length(span_take_word(&line)) > COMM_LONGEST)
			return marker;
	}
	return NULL;
}

bool script_record_time(struct span prefix, uint64_t *time)
{
	prefix = span_trim(prefix);
	const char *space =
		span_empty(prefix) ? NULL : memrchr(prefix.at, ' ', span_length(prefix));

	prefix.at = space ? space + 1 : prefix.at;
	return span_drop_suffix(&prefix, ":") && time_parse(prefix, time);
}

/* perf prints zero as a bare 0. */
static bool take_number(struct span *text, uint64_t *value)
{
	span_take(text, "0x");
	return span_take_hex(text, value);
}

static bool take_task(struct span *text, const char *joint, int32_t *pid, int32_t *tid)
{
	return task_number_take(text, pid) && span_take(text, joint) && task_number_take(text, tid);
}

static bool parse_device(struct span word, struct file_stamp *stamp)
{
	uint64_t major, minor;

	if (!span_to_hex(span_take_until(&word, ':'), &major) || !span_to_hex(word, &minor) ||
	    (major | minor) > UINT32_MAX)
		return false;
	stamp->major = (uint32_t)major;
	stamp->minor = (uint32_t)minor;
	return true;
}

/* " 08:02 131074 2718281828", " <5eed0123456789ab>" or, in old recordings, nothing. */
static bool parse_identity(struct span text, struct mapping_event *mapping)
{
	struct span word = span_take_word(&text);

	if (span_take(&word, "<"))
		return span_drop_suffix(&word, ">") &&
		       (span_empty(word) || build_id_parse(word, &mapping->id));
	if (span_empty(word))
		return true;
	if (!parse_device(word, &mapping->stamp) ||
	    !span_to_decimal(span_take_word(&text), &mapping->stamp.inode))
		return false;
	word = span_take_word(&text);
	return span_empty(word) || span_to_decimal(word, &mapping->stamp.generation);
}

/*  4242/4243: [0x55d0c0a01000(0x2000) @ 0x1000 08:02 131074 2718281828]: r-xp /opt/demo/app */
static bool parse_mapping(struct span text, struct batch *batch)
{
	struct mapping_event mapping = {0};

	span_take_blanks(&text);
	if (!take_task(&text, "/", &mapping.pid, &mapping.tid) || !span_take(&text, ": [") ||
	    !take_number(&text, &mapping.start) || !span_take(&text, "(") ||
	    !take_number(&text, &mapping.length) || !span_take(&text, ") @ ") ||
	    !take_number(&text, &mapping.offset) ||
	    !parse_identity(span_take_until(&text, ']'), &mapping) || !span_take(&text, ": "))
		return false;
	struct span protection = span_take_word(&text);

	mapping.path = span_trim(text);
	if (span_empty(protection) || span_length(protection) > 4 || span_has_nul(text))
		return false;
	mapping.use = span_find(protection, "x") ? MAPPING_CODE : MAPPING_DATA;
	batch_add(batch, EVENT_MAPPING)->mapping = mapping;
	return true;
}

/* : worker 1:4242/4243 */
static bool parse_comm(struct span text, struct batch *batch)
{
	enum event_type type = span_take(&text, " exec") ? EVENT_EXEC : EVENT_COMM;
	struct task_event task = {0};

	if (!span_take(&text, ":") || span_empty(text))
		return false;
	const char *colon = memrchr(text.at, ':', span_length(text));

	if (!colon)
		return false;
	task.comm = span_trim((struct span){text.at, colon});
	text = span_trim((struct span){colon + 1, text.end});
	if (!take_task(&text, "/", &task.pid, &task.tid) || !span_empty(text))
		return false;
	batch_add(batch, type)->task = task;
	return true;
}

/* (4250:4250):(4242:4242) */
static bool parse_family(struct span text, enum event_type type, struct batch *batch)
{
	struct task_event task = {0};

	if (!span_take(&text, "(") || !take_task(&text, ":", &task.pid, &task.tid) ||
	    !span_take(&text, "):(") ||
	    !take_task(&text, ":", &task.parent_pid, &task.parent_tid) ||
	    !span_is(span_trim(text), ")"))
		return false;
	batch_add(batch, type)->task = task;
	return true;
}

/* perf makes up records for the tasks that it finds running, with time 0 and pid 0. */
static bool is_made_up(struct span prefix)
{
	uint64_t time;

	if (script_record_time(prefix, &time))
		return time == 0;
	for (struct span word; !span_empty(word = span_take_word(&prefix));)
		if (span_is(word, "0") || span_is(word, "0/0"))
			return true;
	return false;
}

static bool parse_lost(struct span text, const char *tally, struct batch *batch)
{
	uint64_t count;

	if (!span_to_decimal(span_trim(text), &count))
		return false;
	batch_tally(batch, tally, count);
	return true;
}

bool script_record_parse(struct span line, const char *record, struct batch *batch)
{
	struct span prefix = {line.at, record}, text = {record + strlen(MARKER), line.end};

	/* A sample that lost its end, and its newline with it. */
	if (span_find(prefix, "/-/-/") && span_find(prefix, "  0x"))
		return false;
	if (span_take(&text, "MMAP2") || span_take(&text, "MMAP"))
		return parse_mapping(text, batch);
	if (span_take(&text, "COMM"))
		return parse_comm(text, batch);
	if (span_take(&text, "FORK"))
		return parse_family(text, is_made_up(prefix) ? EVENT_RUNNING : EVENT_FORK, batch);
	if (span_take(&text, "EXIT"))
		return parse_family(text, EVENT_EXIT, batch);
	if (span_take(&text, "LOST lost"))
		return parse_lost(text, "records.lost", batch);
	return true;
}

static bool is_address_word(struct span word)
{
	const char *colon = span_find(word, ":");
	uint64_t address;

	word.at = colon ? colon + 1 : word.at;
	span_take(&word, "0x");
	return span_to_hex(word, &address);
}

bool script_is_frame(struct span line)
{
	struct span rest = line;

	if (!span_starts(line, "\t") && !span_starts(line, "        "))
		return false;
	struct span word = span_take_word(&rest);

	return (*line.at == '\t' || word.end == line.at + EXPANDED_FRAME_WIDTH) &&
	       is_address_word(word) && !brstack_find(rest);
}

/*
 * Both a symbol and a path can hold brackets, but only a path's follow a space and precede a
 * slash or a square bracket:
 *	            2418 operator/(Vec const&, Vec const&)+0x18 (/opt/my lib (v2)/libwork.so)
 */
bool script_frame_parse(struct span line, struct frame *frame, bool *inlined)
{
	*frame = (struct frame){0};
	if (!span_to_hex(span_take_word(&line), &frame->address))
		return false;
	line.end = span_trim(line).end;
	*inlined = span_ends(line, "(inlined)");
	const char *open = span_find(line, " (/");

	if (!open)
		open = span_find(line, " ([");
	if (open && !*inlined && span_drop_suffix(&line, ")"))
		frame->path = (struct span){open + 2, line.end};
	return true;
}

bool script_is_stack(struct span line)
{
	span_take_blanks(&line);
	return span_starts(line, "0x") && brstack_find(line) == line.at;
}

bool script_is_repeat_count(struct span line, struct span next, uint64_t *count)
{
	/* In text that has lost its indents, a lone number is rather an ip or a pid. */
	return span_to_decimal(line, count) && !span_empty(next) &&
	       (is_blank(*next.at) || script_is_stack(next));
}

/*  instruction trace error type 1 time 8100.001750000 cpu 2 pid 4242 ... */
bool script_is_trace_error(struct span line)
{
	return span_find(line, "trace error type ");
}
