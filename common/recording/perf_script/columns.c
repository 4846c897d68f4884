/*
 *            app 2  4242/4243  [003]  8100.001750:     100003 cycles:u:      55d0c0a01130 main
 *
 * Most columns are right-aligned in a fixed width and followed by one space. Nothing here depends
 * on that, since saved text may have lost its spaces, but a column that ends where perf would end
 * it counts as evidence for the layout.
 */
#include "recording/perf_script/columns.h"

#include "recording/perf_script/asides.h"
#include "recording/perf_script/brstack.h"

enum {
	COMM_WIDTH = 16,
	SHORT_COMM_WIDTH = 8,
	PERIOD_WIDTH = 10,
	ADDR_WIDTH = 16,
	IP_WIDTH = 17,
	ALIGNED = 8, /* what a column in its right place adds to the score */
};

/* A word, and how far its end is from the start of its column. */
struct cell {
	struct span word;
	size_t width;
};

static struct cell take_cell(struct span *rest, bool closing_space)
{
	const char *start = rest->at;
	struct span word = span_take_word(rest);

	if (closing_space)
		span_take(rest, " ");
	return (struct cell){word, (size_t)(word.end - start)};
}

static void note_width(struct column_reader *reader, struct cell cell, size_t width)
{
	if (cell.width == MAX(width, span_length(cell.word)))
		reader->score += ALIGNED;
}

bool task_number_take(struct span *text, int32_t *number)
{
	uint64_t value;

	if (span_take(text, "-1")) {
		*number = -1;
		return true;
	}
	if (!span_take_decimal(text, &value) || value > UINT32_MAX ||
	    value == (uint32_t)PID_UNKNOWN)
		return false;
	*number = (int32_t)value;
	return true;
}

bool time_parse(struct span text, uint64_t *time)
{
	uint64_t seconds, fraction = 0;

	if (!span_take_decimal(&text, &seconds))
		return false;
	size_t places = span_take(&text, ".") ? span_length(text) : 0;

	if (places > 9 || (places ? !span_to_decimal(text, &fraction) : !span_empty(text)))
		return false;
	for (; places < 9; places++)
		fraction *= 10;
	return !__builtin_mul_overflow(seconds, 1000000000, time) &&
	       !__builtin_add_overflow(*time, fraction, time);
}

/* Both numbers get 5 columns up to perf 6.3, and 7 later. A tid after a pid is left-aligned. */
static bool read_task(struct column_reader *reader)
{
	struct cell cell = take_cell(&reader->rest, true);
	struct span rest = cell.word;
	struct sample *sample = reader->sample;

	if (!task_number_take(&rest, &sample->tid))
		return false;
	struct cell first = {{cell.word.at, rest.at}, cell.width - span_length(rest)};
	size_t width = first.width == 7 ? 7 : 5;

	note_width(reader, first, width);
	if (!span_take(&rest, "/"))
		return span_empty(rest);
	for (size_t used = span_length(rest); used < width; used++)
		span_take(&reader->rest, " ");
	sample->pid = sample->tid;
	return task_number_take(&rest, &sample->tid) && span_empty(rest);
}

static bool is_made_of(struct span word, const char *bytes)
{
	return !span_empty(word) && span_has_only(word, bytes);
}

static bool is_at_stack_or_end(struct span rest)
{
	span_take_blanks(&rest);
	return span_empty(rest) || span_starts(rest, "0x");
}

/* A line of the metric column starts as a sample does, but is none. */
static bool is_at_label(struct span rest)
{
	struct span word = span_take_word(&rest);

	return aside_is_label(word) && !span_is(word, "metric:");
}

/* [002] U     2025-01-01 12:00:00.000001 */
static void skip_cpu_misc_and_date(struct column_reader *reader)
{
	struct span rest = reader->rest;

	if (is_at_stack_or_end(rest))
		return;
	struct span word = take_cell(&rest, true).word;

	if (span_starts(word, "[") && is_made_of(word, "[-0123456789]")) {
		reader->rest = rest;
		word = take_cell(&rest, true).word;
	}
	if (span_length(word) <= 5 && is_made_of(word, "KUHGgMESp")) {
		for (size_t used = span_length(word); used < 5; used++)
			span_take(&rest, " ");
		reader->rest = rest;
		word = take_cell(&rest, true).word;
	}
	if (span_length(word) == 10 && word.at[4] == '-' && is_made_of(word, "-0123456789") &&
	    is_made_of(take_cell(&rest, true).word, ":.0123456789"))
		reader->rest = rest;
}

static bool read_number(struct column_reader *reader, size_t width, uint64_t *value)
{
	struct cell cell = take_cell(&reader->rest, true);

	note_width(reader, cell, width);
	return span_to_decimal(cell.word, value);
}

static bool read_time(struct column_reader *reader)
{
	struct span word = take_cell(&reader->rest, true).word;

	reader->score += ALIGNED;
	reader->sample->flags |= SAMPLE_HAS_TIME;
	return span_drop_suffix(&word, ":") && span_find(word, ".") &&
	       time_parse(word, &reader->sample->time);
}

static bool read_after_comm(struct column_reader *reader)
{
	if ((reader->layout & COLUMN_TASK) && !read_task(reader))
		return false;
	if ((reader->layout & COLUMN_BARE_CPU) && !read_number(reader, 3, &(uint64_t){0}))
		return false;
	skip_cpu_misc_and_date(reader);
	return !(reader->layout & COLUMN_TIME) || read_time(reader);
}

static bool is_event(struct span word)
{
	uint64_t time;

	return !aside_is_label(word) && span_drop_suffix(&word, ":") && !span_empty(word) &&
	       !span_starts(word, "PERF_RECORD_") &&
	       !(is_digit(*word.at) && time_parse(word, &time));
}

static bool read_event(struct column_reader *reader)
{
	struct span word = take_cell(&reader->rest, true).word;

	reader->score += ALIGNED;
	if (!is_event(word))
		return false;
	reader->sample->event = (struct span){word.at, word.end - 1};
	return true;
}

static bool read_address(struct column_reader *reader, size_t width, uint64_t *address)
{
	struct cell cell = take_cell(&reader->rest, false);

	note_width(reader, cell, width);
	return span_to_hex(cell.word, address);
}

/*
 * Free text may stand on both sides of the ip:
 *       10268100142 |OP LOAD|LVL L1 hit|SNP None|BLK  N/A       37     55d0c0a01238 add (/opt/app)
 * So it is the last number of the right width or, without padding, the longest that is not the
 * data source.
 */
static void seek_ip(struct column_reader *reader, const char *limit)
{
	struct span rest = {reader->rest.at,
			    aside_find_label((struct span){reader->rest.at, limit})};
	size_t best_rank = 0;

	while (!span_empty(rest)) {
		const char *start = rest.at;
		struct cell cell = take_cell(&rest, false);
		size_t rank = cell.width == IP_WIDTH ? IP_WIDTH : span_length(cell.word);
		uint64_t value;

		if (rank >= best_rank && span_to_hex(cell.word, &value) &&
		    !span_starts(rest, " |")) {
			best_rank = rank;
			reader->rest.at = start;
		}
	}
}

/* Whether what follows a number is more of perf's numbers, and not an ip's symbol or stack. */
static bool more_numbers_follow(struct span after)
{
	struct span word = span_take_word(&after);
	uint64_t value;

	return span_to_hex(word, &value) && (is_digit(*word.at) || span_length(word) >= 12);
}

/* Without its padding, an ip is known only by what stands around it. */
static bool may_be_unpadded_ip(struct column_reader *reader, struct span digits)
{
	struct span rest = reader->rest, next = span_take_word(&rest);

	reader->ip_may_be_period =
		!(reader->layout & (COLUMN_PERIOD | COLUMN_EVENT | COLUMN_ADDR | COLUMN_OTHERS)) &&
		span_has_only(digits, " 0123456789") &&
		(is_at_stack_or_end(reader->rest) || aside_is_label(next));
	return !(reader->layout & LAYOUT_PADDED_IP) &&
	       ((reader->layout & COLUMN_EVENT) || !span_ends(next, ":") || aside_is_label(next)) &&
	       ((reader->layout & COLUMN_OTHERS) || !more_numbers_follow(reader->rest));
}

/* Moves on to the stack, past text that must not be the remains of one. */
static bool skip_to_stack(struct column_reader *reader)
{
	const char *stack = brstack_find(reader->rest);
	struct span skipped = {reader->rest.at, stack ? stack : reader->rest.end};

	reader->rest.at = skipped.end;
	return !span_find(skipped, "/0x") && !span_find(skipped, "/-/-/") &&
	       !span_find(skipped, " 0x");
}

static bool read_addresses(struct column_reader *reader)
{
	struct sample *sample = reader->sample;
	unsigned layout = reader->layout;

	if (layout & COLUMN_ADDR) {
		if (!read_address(reader, ADDR_WIDTH, &sample->data))
			return false;
		sample->flags |= SAMPLE_HAS_DATA;
	}
	if (layout & COLUMN_OTHERS) {
		const char *stack = brstack_find(reader->rest);

		if (span_find((struct span){reader->rest.at, stack ? stack : reader->rest.end},
			      "PERF_RECORD_"))
			return false;
		/* With nothing to anchor it, free text would match any line at all. */
		if (!(layout & COLUMN_IP))
			return (stack || (layout & (COLUMN_TASK | COLUMN_TIME | COLUMN_EVENT))) &&
			       skip_to_stack(reader);
		seek_ip(reader, stack ? stack : reader->rest.end);
	}
	if (!(layout & COLUMN_IP))
		return is_at_stack_or_end(reader->rest) ||
		       (is_at_label(reader->rest) && skip_to_stack(reader));
	int fit_before = reader->score;
	const char *start = reader->rest.at;

	sample->flags |= SAMPLE_HAS_IP;
	if (!read_address(reader, IP_WIDTH, &sample->ip))
		return false;
	reader->ip_is_padded = reader->score > fit_before;
	if (span_starts(reader->rest, " |"))
		return false;
	return (reader->ip_is_padded ||
		may_be_unpadded_ip(reader, (struct span){start, reader->rest.at})) &&
	       skip_to_stack(reader);
}

/* sched:sched_switch: prev_comm=app prev_pid=4242 ... */
static bool read_tracepoint(struct column_reader *reader)
{
	if (!read_event(reader) || !span_find(reader->sample->event, ":") ||
	    !span_find(reader->rest, "=") || brstack_find(reader->rest))
		return false;
	reader->rest.at = reader->rest.end;
	return true;
}

static bool read_sample_after_comm(struct column_reader *reader)
{
	if (!read_after_comm(reader))
		return false;
	if (!(reader->layout & (COLUMN_PERIOD | COLUMN_EVENT)))
		return read_addresses(reader);
	struct column_reader tracepoint = *reader;
	uint32_t flags = reader->sample->flags;

	if ((!(reader->layout & COLUMN_PERIOD) ||
	     read_number(reader, PERIOD_WIDTH, &reader->sample->period)) &&
	    (!(reader->layout & COLUMN_EVENT) || read_event(reader)) && read_addresses(reader))
		return true;
	/* In perf's default output, tracepoints have columns of their own. */
	*reader = tracepoint;
	reader->sample->flags = flags;
	reader->sample->period = 0;
	return (reader->layout & COLUMN_EVENT) && read_tracepoint(reader);
}

static bool read_prefix_after_comm(struct column_reader *reader)
{
	return read_after_comm(reader) && span_empty(span_trim(reader->rest));
}

static bool read_with_comm_to(struct column_reader *reader, const char *end,
			      bool (*read_rest)(struct column_reader *))
{
	struct column_reader trial = *reader;
	struct sample before = *reader->sample;

	trial.rest.at = end + (end < reader->rest.end && is_blank(*end));
	if (!read_rest(&trial)) {
		*reader->sample = before;
		return false;
	}
	reader->sample->comm = span_trim((struct span){reader->rest.at, end});
	*reader = trial;
	return true;
}

static bool ends_word_at(struct span line, const char *end)
{
	return end <= line.end && !is_blank(end[-1]) && (end == line.end || is_blank(*end));
}

/* A comm is any 15 bytes, so it is whatever leaves a rest that fits the layout. */
static bool read_comm_first(struct column_reader *reader, bool (*read_rest)(struct column_reader *))
{
	struct span line = reader->rest, text = line;

	if (span_length(line) >= COMM_WIDTH && is_blank(*line.at) &&
	    (span_length(line) == COMM_WIDTH || is_blank(line.at[COMM_WIDTH])) &&
	    read_with_comm_to(reader, line.at + COMM_WIDTH, read_rest)) {
		/* Squeezed text has one space in front too. */
		reader->comm_is_padded =
			is_blank(line.at[1]) &&
			(span_empty(reader->sample->comm) || !is_blank(line.at[COMM_WIDTH - 1]));
		reader->score += reader->comm_is_padded ? ALIGNED : 0;
		return true;
	}
	span_take_blanks(&text);
	for (size_t length = MIN(COMM_LONGEST, span_length(text)); length; length--) {
		const char *end = text.at + length;

		if (ends_word_at(line, end) && read_with_comm_to(reader, end, read_rest)) {
			reader->score += end == line.at + SHORT_COMM_WIDTH ? ALIGNED / 4 : 0;
			return true;
		}
	}
	reader->score -= ALIGNED;
	return read_rest(reader);
}

static bool read_line(struct column_reader *reader, bool (*read_rest)(struct column_reader *))
{
	/* VM: 4100 VCPU:001 */
	if (span_starts(reader->rest, "VM:")) {
		const char *vcpu = span_find(reader->rest, "VCPU:");

		reader->rest.at = vcpu ? vcpu : reader->rest.at;
		if (vcpu)
			take_cell(&reader->rest, true);
	}
	return reader->layout & COLUMN_COMM ? read_comm_first(reader, read_rest)
					    : read_rest(reader);
}

bool columns_read_sample(struct column_reader *reader)
{
	return read_line(reader, read_sample_after_comm);
}

bool columns_read_prefix(struct column_reader *reader)
{
	return read_line(reader, read_prefix_after_comm);
}
