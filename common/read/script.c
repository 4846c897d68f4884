#include "read/script.h"

#include <inttypes.h>

#include "read/lines.h"
#include "read/script_columns.h"
#include "read/script_layout.h"
#include "read/script_line.h"
#include "read/stack.h"

#define CUT_LINE "the last line is cut short"
#define BROKEN_STACK "a branch entry is broken"

enum {
	PAGE_SIZE = 4096,
	HINTS_PER_SAMPLE = 64,
};

struct settings {
	unsigned layout;
	bool settled;
	bool stacks_are_calls;
};

struct script {
	struct line_source lines;
	const char *fields;
	uint32_t sample_flags;
	struct settings settings;
	bool has_looked;
	uint64_t trace_errors;
};

struct scratch {
	struct line_cursor lines;
	struct settings settings; /* as they were when the batch was fetched */
	uint64_t trace_errors;
};

struct parser {
	struct batch *batch;
	struct line_cursor *lines;
	struct scratch *scratch;
	struct sample sample;
	struct span stack;
	bool names_files;
};

/* "/opt/demo/app+0x1240" says where one page of a file is mapped. */
static bool hint_from(struct span file, uint64_t address, struct mapping_event *hint)
{
	const char *plus = span_empty(file) ? NULL : memrchr(file.at, '+', span_length(file));
	struct span number = {plus, file.end};
	uint64_t offset, within = address % PAGE_SIZE;

	if (!plus || !span_take(&number, "+0x") || !span_to_hex(number, &offset) ||
	    offset < within || address >> 63 || span_has_nul(file))
		return false;
	hint->start = address - within;
	hint->length = PAGE_SIZE;
	hint->offset = offset - within;
	hint->path = (struct span){file.at, plus};
	return true;
}

static void add_hint(struct parser *parser, size_t first_hint, struct span file, uint64_t address)
{
	struct mapping_event hint = {parser->sample.pid, parser->sample.tid, .use = MAPPING_HINT};
	struct batch *batch = parser->batch;

	if (!hint_from(file, address, &hint))
		return;
	for (size_t i = first_hint; i < MIN(batch->events.count, first_hint + HINTS_PER_SAMPLE);
	     i++)
		if (batch->events.items[i].mapping.start == hint.start)
			return;
	batch_add(batch, EVENT_MAPPING)->mapping = hint;
}

/* With perf's dsoff column, entries carry their own mappings. */
static void add_hints(struct parser *parser)
{
	size_t first_hint = parser->batch->events.count;
	struct span text = parser->stack;
	struct entry_files files;
	struct entry entry;

	for (span_take_blanks(&text); entry_take(&text, &entry, &files); span_take_blanks(&text)) {
		add_hint(parser, first_hint, files.from, entry.from);
		add_hint(parser, first_hint, files.to, entry.to);
	}
}

static void start_sample(struct parser *parser, uint32_t flags, uint64_t repeats)
{
	parser->sample = (struct sample){
		.pid = PID_UNKNOWN,
		.tid = PID_UNKNOWN,
		.flags = flags,
		.first_entry = (uint32_t)parser->batch->entries.count,
		.first_frame = (uint32_t)parser->batch->frames.count,
		.repeats = repeats,
	};
	parser->names_files = false;
}

static void abandon_sample(struct parser *parser, const char *cause)
{
	parser->batch->entries.count = parser->sample.first_entry;
	parser->batch->frames.count = parser->sample.first_frame;
	line_skip(parser->lines, cause);
}

static void end_sample(struct parser *parser)
{
	struct batch *batch = parser->batch;

	if (parser->scratch->settings.stacks_are_calls)
		batch->entries.count = parser->sample.first_entry;
	if (parser->names_files)
		add_hints(parser);
	batch_end_sample(batch, &parser->sample);
	*ARRAY_PUSH(batch->events) = (struct event){EVENT_SAMPLE, .sample = parser->sample};
}

static bool has_no_prefix(unsigned layout)
{
	return !(layout & ~(unsigned)(COLUMN_IP | LAYOUT_CHAINS));
}

/* With no columns before a call chain, a blank line is all that starts a sample. */
static struct span peek_continuation(struct parser *parser)
{
	struct span line = line_peek(parser->lines);

	while (span_empty(span_trim(line)) && !has_no_prefix(parser->scratch->settings.layout) &&
	       line_next(parser->lines, &line))
		line = line_peek(parser->lines);
	return line;
}

/* perf prints an inlined call as one more frame at the same address. */
static void add_frame(struct parser *parser, struct frame frame, bool after_inlined)
{
	struct batch *batch = parser->batch;

	if (after_inlined && batch->frames.items[batch->frames.count - 1].address == frame.address)
		batch->frames.count--;
	*ARRAY_PUSH(batch->frames) = frame;
}

/* Frames with nothing after their address are most of a file of call chains. */
static bool take_bare_frames(struct parser *parser)
{
	struct line_cursor *lines = parser->lines;
	uint64_t first = lines->number, address;

	for (struct span rest = lines->rest; span_take(&rest, "\t"); lines->rest = rest) {
		while (span_take(&rest, " "))
			continue;
		if (!span_take_hex(&rest, &address) || !span_take(&rest, "\n"))
			break;
		*ARRAY_PUSH(parser->batch->frames) = (struct frame){address};
		lines->number++;
	}
	return lines->number > first;
}

/* Takes the lines that follow a sample's first. Returns why they are broken, or NULL. */
static const char *read_continuation(struct parser *parser, bool awaits_stack)
{
	const char *broken = NULL;

	if (span_empty(parser->stack))
		awaits_stack |= take_bare_frames(parser);
	for (bool inlined = false; span_empty(parser->stack) && !span_empty(parser->lines->rest);) {
		uint64_t number = parser->lines->number;
		struct span line = peek_continuation(parser);
		/* After a blank line, what starts in column 1 is a comm, whatever it looks like. */
		bool may_be_stack = number == parser->lines->number || span_starts(line, " ");
		const char *after_source = script_after_source_line(line);
		bool after_inlined = inlined;
		struct frame frame;

		if (script_is_frame(line)) {
			if (script_frame_parse(line, &frame, &inlined))
				add_frame(parser, frame, after_inlined);
			else
				broken = "a frame of a call chain is broken";
			awaits_stack = true;
		} else if (after_source) {
			parser->stack = (struct span){after_source, line.end};
			span_take_blanks(&parser->stack);
		} else if (awaits_stack && may_be_stack && span_starts(span_trim(line), "0x")) {
			parser->stack = line;
		} else {
			break;
		}
		line_next(parser->lines, &line);
		if (line_is_cut(parser->lines))
			return CUT_LINE;
	}
	return broken;
}

static void read_rest_of_sample(struct parser *parser, bool awaits_stack)
{
	const char *broken = read_continuation(parser, awaits_stack);

	if (!broken && !stack_parse(parser->stack, parser->batch, &parser->names_files))
		broken = BROKEN_STACK;
	if (broken)
		abandon_sample(parser, broken);
	else
		end_sample(parser);
}

static bool read_columns(struct parser *parser, struct span line, unsigned layout)
{
	struct column_reader reader = {line, layout, &parser->sample};

	if (!columns_read_sample(&reader))
		return false;
	parser->stack = reader.rest;
	span_take_blanks(&parser->stack);
	return true;
}

/* Returns false if no sample starts on this line. */
static bool read_sample(struct parser *parser, struct span line)
{
	unsigned layout = parser->scratch->settings.layout;
	struct sample blank = parser->sample;
	bool may_open_chain = layout & LAYOUT_CHAINS;

	if (has_no_prefix(layout) && script_is_frame(line)) {
		parser->lines->rest.at = line.at;
		parser->lines->number--;
		parser->stack = (struct span){line.at, line.at};
		read_rest_of_sample(parser, true);
		return true;
	}
	if (!(may_open_chain && script_is_frame(line_peek(parser->lines))) &&
	    read_columns(parser, line, layout)) {
		read_rest_of_sample(parser, false);
		return true;
	}
	/* A call chain takes the ip's place, and llvm-profgen's input may have neither. */
	parser->sample = blank;
	may_open_chain |= script_is_frame(line_peek(parser->lines));
	if (!(may_open_chain || has_no_prefix(layout)) ||
	    !read_columns(parser, line, layout & ~(unsigned)COLUMN_IP))
		return false;
	read_rest_of_sample(parser, true);
	return true;
}

static void skip_frames(struct line_cursor *lines)
{
	for (struct span line; script_is_frame(line_peek(lines));)
		line_next(lines, &line);
}

static void read_other_line(struct parser *parser, struct span line)
{
	const char *record = script_record_find(line);

	if (span_starts(line, "\t\t") || (span_starts(line, "#") && !record))
		return;
	if (record) {
		if (!script_record_parse(line, record, parser->batch))
			line_skip(parser->lines, "a PERF_RECORD line is broken");
	} else if (script_is_trace_error(line)) {
		parser->scratch->trace_errors++;
	} else if (span_find(line, "DEFERRED CALLCHAIN")) {
		skip_frames(parser->lines);
	} else {
		line_skip(parser->lines,
			  span_find(line, "/0x") && !stack_find(line)
				  ? BROKEN_STACK
				  : "the line is neither a sample nor a PERF_RECORD line");
	}
}

/* An unpadded comm can start with # too, but a comment has neither a stack nor a call chain. */
static bool is_comment(const struct parser *parser, struct span line)
{
	return *line.at == '#' &&
	       !(parser->scratch->settings.layout & (COLUMN_TIME | COLUMN_EVENT)) &&
	       !stack_find(line) && !script_is_frame(line_peek(parser->lines));
}

static void parse_lines(const struct line_source *source, struct batch *batch,
			struct line_cursor *lines)
{
	const struct script *script = (const struct script *)source;
	struct parser parser = {batch, lines, batch->scratch};
	const struct settings *settings = &parser.scratch->settings;
	uint64_t repeats = 1;
	struct span line;

	parser.scratch->trace_errors = 0;
	while (line_next(lines, &line)) {
		if (span_empty(span_trim(line)))
			continue;
		if (line_is_cut(lines)) {
			line_skip(lines, CUT_LINE);
			return;
		}
		start_sample(&parser, script->sample_flags, repeats);
		if (has_no_prefix(settings->layout) && is_digit(*line.at) &&
		    script_is_repeat_count(line, line_peek(lines), &repeats))
			continue;
		repeats = 1;
		if (!settings->settled || is_comment(&parser, line) || !read_sample(&parser, line))
			read_other_line(&parser, line);
	}
}

/* False inside a sample that spans lines. */
static bool may_part(const struct line_source *source, struct span line, const struct span *next)
{
	uint64_t count;

	struct span past_comm = {line.at + MIN(span_length(line), COMM_LONGEST), line.end};

	if (stack_find(past_comm) && !script_record_find(line))
		return true;
	if (!next)
		return false;
	bool is_bare = has_no_prefix(((const struct script *)source)->settings.layout);

	if (is_bare && span_to_decimal(line, &count))
		return false;
	if (span_empty(span_trim(*next)))
		return is_bare;
	return !script_is_frame(*next) && !script_after_source_line(*next) &&
	       !script_is_stack(*next);
}

/* # event : name = cycles:u, ..., branch_sample_type = USER|CALL_STACK|NO_FLAGS */
static void read_header(struct script *script)
{
	struct span text = input_peek(script->lines.in, 64 << 10);

	for (text.end = text.at + MIN(span_length(text), 64 << 10); !span_empty(text);) {
		struct span line = span_take_line(&text);

		line.at = span_starts(line, "#") ? span_find(line, "branch_sample_type") : NULL;
		if (line.at && span_find(line, "CALL_STACK"))
			script->settings.stacks_are_calls = true;
	}
	if (script->settings.stacks_are_calls)
		warning("%s: ignoring its branch stacks, which hold calls ('-j stack' or "
			"'--call-graph lbr'), not a history; record with 'perf record -j any,u'",
			script->lines.in->name);
}

static bool fetch(struct source *source, struct batch *batch)
{
	struct script *script = (struct script *)source;
	struct scratch *scratch = batch->scratch;
	struct input *in = script->lines.in;
	size_t looked = 0;

	if (!script->has_looked)
		read_header(script);
	script->has_looked = true;
	if (!script->settings.settled)
		script->settings.settled =
			script_layout_settle(in, script->fields, &script->settings.layout, &looked);
	scratch->settings = script->settings;
	if (script->settings.settled || !looked)
		return line_source_fetch(source, batch);
	/* No sample yet: these lines go alone, so that the next look starts right after them. */
	const char *start = input_peek(in, looked).at;

	batch_set_text(batch, (struct span){start, start + looked});
	input_skip(in, looked);
	return true;
}

static void review(struct source *source, struct batch *batch)
{
	const struct scratch *scratch = batch->scratch;

	line_source_review(source, batch);
	((struct script *)source)->trace_errors += scratch->trace_errors;
}

static void finish(struct source *source, struct batch *batch)
{
	const struct script *script = (struct script *)source;

	line_source_finish(source, batch);
	batch_tally(batch, "lines.trace-errors", script->trace_errors);
	if (script->trace_errors)
		warning("%s: perf's trace decoder reported %" PRIu64 " error%s",
			script->lines.in->name, script->trace_errors, plural(script->trace_errors));
}

static void release(struct source *source)
{
	free(source);
}

struct source *script_open(struct input *in, const char *fields, uint32_t flags)
{
	struct script *script = xcalloc(1, sizeof(*script));

	script->lines = (struct line_source){
		{fetch, line_source_parse, review, finish, release, sizeof(struct scratch)},
		in,
		may_part,
		parse_lines,
	};
	script->fields = fields;
	script->sample_flags = flags;
	return &script->lines.source;
}
