#include "recording/readers.h"

#include <inttypes.h>

#include "base/cursor.h"
#include "recording/branch_filter.h"
#include "recording/lines.h"
#include "recording/perf_script/asides.h"
#include "recording/perf_script/brstack.h"
#include "recording/perf_script/columns.h"
#include "recording/perf_script/layout.h"
#include "recording/perf_script/line.h"

#define CUT_LINE "the last line is cut short"
#define BROKEN_STACK "a branch entry is broken"

enum {
	PAGE_SIZE = 4096,
	HINTS_PER_SAMPLE = 64,
	STRANGERS_TOLERATED = 10,
	FRAME_COLUMNS = 16, /* that perf pads an address to */
	KNOWN_FRAME_BITS = 11,
};

struct settings {
	unsigned layout;
	bool settled;
	bool stacks_are_calls;
};

/* What is worth a word at the end. */
struct doubts {
	uint64_t trace_errors;
	uint64_t strangers,
		first_stranger; /* whole samples with other columns, and a line number */
};

struct script {
	struct line_source lines;
	const char *fields;
	uint32_t sample_flags;
	struct settings settings;
	bool has_looked;
	struct doubts doubts;
};

struct known_frame {
	char text[FRAME_COLUMNS];
	uint64_t address; /* or 0 */
};

struct scratch {
	struct line_cursor lines;
	struct settings settings; /* as they were when the batch was fetched */
	struct doubts doubts;
	struct known_frame known_frames[1 << KNOWN_FRAME_BITS]; /* by a hash of their text */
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
	struct mapping_event hint = {
		.pid = parser->sample.pid, .tid = parser->sample.tid, .use = MAPPING_HINT};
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
	struct branch_entry entry;

	for (span_take_blanks(&text); entry_take(&text, &entry, &files); span_take_blanks(&text)) {
		add_hint(parser, first_hint, files.from, entry.from);
		add_hint(parser, first_hint, files.to, entry.to);
	}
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
	*ARRAY_PUSH(batch->events) = (struct event){.type = EVENT_SAMPLE, .sample = parser->sample};
}

/* With no columns before a call chain, a blank line is all that starts a sample. */
static struct span peek_continuation(struct parser *parser)
{
	struct span line = line_peek(parser->lines);

	while (span_empty(span_trim(line)) && line.end < parser->lines->rest.end &&
	       !layout_has_only_ip(parser->scratch->settings.layout) &&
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

static bool take_address(struct span *text, uint64_t *address)
{
	while (span_take(text, " "))
		continue;
	return span_take_hex(text, address);
}

/* Return addresses are few, and remembering them halves the time that parsing takes. */
static bool take_frame_address(struct scratch *scratch, struct span *text, uint64_t *address)
{
	if (span_length(*text) <= FRAME_COLUMNS || text->at[FRAME_COLUMNS] != '\n')
		return take_address(text, address);

	const char *start = text->at;
	uint64_t hash = word_at(start + FRAME_COLUMNS - 8) * 0x9e3779b97f4a7c15;
	struct known_frame *known = &scratch->known_frames[hash >> (64 - KNOWN_FRAME_BITS)];

	if (known->address && !memcmp(known->text, start, FRAME_COLUMNS)) {
		*address = known->address;
		text->at += FRAME_COLUMNS;
		return true;
	}
	if (!take_address(text, address))
		return false;
	memcpy(known->text, start, FRAME_COLUMNS);
	known->address = text->at == start + FRAME_COLUMNS ? *address : 0;
	return true;
}

/* Frames with nothing after their address are most of a file of call chains. */
static bool take_bare_frames(struct parser *parser)
{
	struct line_cursor *lines = parser->lines;
	struct batch *batch = parser->batch;
	size_t first = batch->frames.count;
	struct span rest = lines->rest;
	uint64_t address;

	while (span_take(&rest, "\t") && take_frame_address(parser->scratch, &rest, &address) &&
	       span_take(&rest, "\n")) {
		*ARRAY_PUSH(batch->frames) = (struct frame){.address = address};
		lines->rest.at = rest.at;
	}
	lines->number += batch->frames.count - first;
	return batch->frames.count > first;
}

/* `line` has been peeked at. */
static bool is_chain_end(const struct line_cursor *lines, struct span line, struct span *stack)
{
	struct span after = {line.end, lines->rest.end};

	return span_starts(line, " ") &&
	       aside_take_chain_end(line, first_filled_line(after), stack);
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
		bool after_inlined = inlined;
		struct span stack;
		struct frame frame;

		if (script_is_frame(line)) {
			if (script_frame_parse(line, &frame, &inlined))
				add_frame(parser, frame, after_inlined);
			else
				broken = "a frame of a call chain is broken";
			awaits_stack = true;
		} else if (aside_take_source_line(line, &stack)) {
			parser->stack = stack;
		} else if (awaits_stack && may_be_stack && span_starts(span_trim(line), "0x")) {
			parser->stack = line;
		} else if (awaits_stack && is_chain_end(parser->lines, line, &stack)) {
			parser->stack = stack;
			awaits_stack = false;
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

	if (!broken && !brstack_parse(parser->stack, parser->batch, &parser->names_files))
		broken = BROKEN_STACK;
	if (broken)
		abandon_sample(parser, broken);
	else
		end_sample(parser);
}

static bool frame_follows(const struct line_cursor *lines)
{
	return script_is_frame(first_filled_line(lines->rest));
}

static bool read_columns(struct parser *parser, struct span line, unsigned layout)
{
	struct column_reader reader = {.rest = line, .layout = layout, .sample = &parser->sample};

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

	if (layout_has_only_ip(layout) && script_is_frame(line)) {
		parser->lines->rest.at = line.at;
		parser->lines->number--;
		parser->stack = (struct span){line.at, line.at};
		read_rest_of_sample(parser, true);
		return true;
	}
	if (!(may_open_chain && !layout_has_only_ip(layout) && frame_follows(parser->lines)) &&
	    read_columns(parser, line, layout)) {
		read_rest_of_sample(parser, false);
		return true;
	}
	/* A call chain takes the ip's place, and llvm-profgen's input may have neither. */
	parser->sample = blank;
	may_open_chain = may_open_chain || frame_follows(parser->lines);
	if (!(may_open_chain || layout_has_only_ip(layout)) ||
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

static void skip_stray(struct parser *parser, struct span line)
{
	struct doubts *doubts = &parser->scratch->doubts;

	if (doubts->strangers <= STRANGERS_TOLERATED &&
	    script_layout_exists_for(line, first_filled_line(parser->lines->rest))) {
		if (!doubts->strangers)
			doubts->first_stranger = parser->lines->number;
		doubts->strangers++;
	}
	line_skip(parser->lines, span_find(line, "/0x") && !brstack_find(line)
					 ? BROKEN_STACK
					 : "the line is neither a sample nor a PERF_RECORD line");
}

static void read_other_line(struct parser *parser, struct span line)
{
	const char *record = script_record_find(line);

	if (span_starts(line, "\t\t") ||
	    (!record && (span_starts(line, "#") || span_find(line, "\tmetric:"))))
		return;
	if (record) {
		if (!script_record_parse(line, record, parser->batch))
			line_skip(parser->lines, "a PERF_RECORD line is broken");
	} else if (script_is_trace_error(line)) {
		parser->scratch->doubts.trace_errors++;
	} else if (span_find(line, "DEFERRED CALLCHAIN")) {
		skip_frames(parser->lines);
	} else {
		skip_stray(parser, line);
	}
}

/* An unpadded comm can start with # too, but a comment has neither a stack nor a call chain. */
static bool is_comment(const struct parser *parser, struct span line)
{
	return *line.at == '#' &&
	       !(parser->scratch->settings.layout & (COLUMN_TIME | COLUMN_EVENT)) &&
	       !brstack_find(line) && !script_is_frame(line_peek(parser->lines));
}

static void parse_lines(const struct line_source *source, struct batch *batch,
			struct line_cursor *lines)
{
	const struct script *script = (const struct script *)source;
	struct parser parser = {.batch = batch, .lines = lines, .scratch = batch->scratch};
	const struct settings *settings = &parser.scratch->settings;
	uint64_t repeats = 1;
	struct span line;

	parser.scratch->doubts = (struct doubts){0};
	while (line_next(lines, &line)) {
		if (line_is_cut(lines)) {
			line_skip(lines, CUT_LINE);
			return;
		}
		if (span_empty(span_trim(line)))
			continue;
		if (aside_is_source_code(line) &&
		    (layout_has_only_ip(settings->layout) || !frame_follows(lines)))
			continue;
		batch_open_sample(batch, &parser.sample, script->sample_flags, repeats);
		parser.names_files = false;
		if (layout_has_only_ip(settings->layout) && is_digit(*line.at) &&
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

	if (brstack_find(past_comm) && !script_record_find(line))
		return true;
	if (!next)
		return false;
	unsigned layout = ((const struct script *)source)->settings.layout;
	bool is_bare = layout_has_only_ip(layout);

	if (is_bare && span_to_decimal(line, &count))
		return false;
	if (span_empty(span_trim(*next)))
		return is_bare;
	struct span stack;

	return !script_is_frame(*next) && !script_is_stack(*next) &&
	       !aside_take_source_line(*next, &stack) &&
	       !((layout & LAYOUT_CHAINS) && aside_take_chain_end(*next, span_of(""), &stack));
}

/* # event : name = cycles:u, ..., branch_sample_type = USER|CALL_STACK|NO_FLAGS */
static void read_header(struct script *script)
{
	struct span text = input_peek(script->lines.in, 64 << 10);

	for (text.end = text.at + MIN(span_length(text), 64 << 10); !span_empty(text);) {
		struct span line = span_take_line(&text);

		line.at = span_starts(line, "#") ? span_find(line, "branch_sample_type = ") : NULL;
		if (!line.at || !span_take(&line, "branch_sample_type = "))
			continue;
		uint64_t type = branch_filter_parse(span_trim(span_take_until(&line, ',')));

		script->settings.stacks_are_calls |= !!(type & BRANCHES_CALL_STACK);
		if (branches_are_filtered(type))
			script->sample_flags |= SAMPLE_FILTERED;
	}
	if (script->sample_flags & SAMPLE_FILTERED)
		complain_of_branch_filter(script->lines.in->name, script->lines.strict);
	if (script->settings.stacks_are_calls)
		warning("%s: ignoring its branch stacks, which hold calls ('-j stack' or "
			"'--call-graph lbr'), not a history; record with 'perf record -j any,u'",
			script->lines.in->name);
}

static bool fetch(struct event_source *source, struct batch *batch)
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
			script_layout_settle(in, script->fields, script->lines.strict,
					     &script->settings.layout, &looked);
	scratch->settings = script->settings;
	if (script->settings.settled || !looked)
		return line_source_fetch(source, batch);
	/* No sample yet: these lines go alone, so that the next look starts right after them. */
	const char *start = input_peek(in, looked).at;

	batch_set_text(batch, (struct span){start, start + looked});
	input_skip(in, looked);
	return true;
}

static void review(struct event_source *source, struct batch *batch)
{
	struct script *script = (struct script *)source;
	const struct doubts *found = &((const struct scratch *)batch->scratch)->doubts;
	struct doubts *sum = &script->doubts;

	if (!sum->strangers)
		sum->first_stranger = script->lines.lines + found->first_stranger;
	sum->strangers += found->strangers;
	sum->trace_errors += found->trace_errors;
	line_source_review(source, batch);
}

/* Damage can leave a line looking like a sample of other columns, but not many. */
static void refuse_strangers(const struct script *script)
{
	const struct doubts *doubts = &script->doubts;

	if (doubts->strangers > MIN(STRANGERS_TOLERATED, script->lines.lines / 100))
		die("%s:%" PRIu64
		    ": this sample does not have the columns %s; if texts were joined, "
		    "give each as an operand of its own",
		    script->lines.in->name, doubts->first_stranger,
		    script->fields ? "that --fields names" : "of the others");
}

static void finish(struct event_source *source, struct batch *batch)
{
	const struct script *script = (struct script *)source;
	const struct doubts *doubts = &script->doubts;

	refuse_strangers(script);
	line_source_finish(source, batch);
	batch_tally(batch, "lines.trace-errors", doubts->trace_errors);
	if (doubts->trace_errors)
		warning("%s: perf's trace decoder reported %" PRIu64 " error%s",
			script->lines.in->name, doubts->trace_errors, plural(doubts->trace_errors));
}

static void read_flagged(struct input *in, const struct source_settings *settings,
			 const struct stages *stages, uint32_t flags)
{
	struct script script = {
		.lines = line_source_of(in, settings, parse_lines, sizeof(struct scratch)),
		.fields = settings->fields,
		.sample_flags = flags,
	};
	struct event_source *source = &script.lines.source;

	script.lines.may_part = may_part;
	source->fetch = fetch;
	source->review = review;
	source->finish = finish;
	pipeline_run(source, stages, in->size);
}

void script_read(struct input *in, const struct source_settings *settings,
		 const struct stages *stages)
{
	read_flagged(in, settings, stages, 0);
}

void script_read_again(struct input *in, const struct source_settings *settings,
		       const struct stages *stages)
{
	read_flagged(in, settings, stages, SAMPLE_AGAIN);
}
