#include "format/counted.h"

#include <inttypes.h>

#include "base/cursor.h"
#include "base/escape.h"
#include "format/column.h"

struct known_key {
	struct span key;
	uint32_t module;
};

struct known_callers {
	uint32_t module, stack;
};

struct reader {
	struct input *in;
	struct profile *profile;
	struct span rest; /* of the line */
	struct markers markers;
	struct known_key last_key;
	struct buffer texts[2];
	frame_list frames;
	struct names line_ends;			   /* of contexts, from their callers on */
	ARRAY(struct known_callers) known_callers; /* by the number of a line end */
	bool has_lines;
};

static inline struct span take_field(struct reader *reader, const char *what)
{
	struct span word = span_take_word(&reader->rest);

	if (span_empty(word) || span_is(word, "#"))
		die_of_column(what, span_of(""));
	return word;
}

static void expect_end(struct reader *reader)
{
	struct span word = span_take_word(&reader->rest);

	if (!span_empty(word) && !span_is(word, "#"))
		die("unexpected '%s' after the last column", printable_span(word));
}

static bool at_field_end(struct span rest)
{
	return span_empty(rest) || is_blank(*rest.at);
}

static inline uint64_t take_count(struct reader *reader, const char *what)
{
	return column_decimal(take_field(reader, what), what);
}

/* Nearly every offset is "0x" and eight digits. They are valid if writing them gives them back. */
static inline bool take_usual_offset(struct span *text, uint64_t *offset)
{
	enum {
		PREFIX = 2,
		DIGITS = 8
	};

	if (span_length(*text) < PREFIX + DIGITS || !span_starts(*text, "0x"))
		return false;

	struct span rest = {text->at + PREFIX + DIGITS, text->end};
	uint64_t digits = word_at(text->at + PREFIX);
	uint64_t sum = __builtin_bswap64((digits & 0x0f0f0f0f0f0f0f0f) +
					 (digits >> 6 & 0x0101010101010101) * 9);
	bool goes_on = !span_empty(rest) && hex_values[(uint8_t)*rest.at] < 16;

	sum = (sum | sum >> 4) & 0x00ff00ff00ff00ff;
	sum = (sum | sum >> 8) & 0x0000ffff0000ffff;
	*offset = (uint32_t)(sum | sum >> 16);
	if (hex_digits((uint32_t)*offset) != digits || goes_on)
		return false;
	*text = rest;
	return true;
}

static uint64_t take_offset(struct reader *reader)
{
	struct span rest = reader->rest;
	uint64_t offset;

	if (span_take(&rest, " ") && take_usual_offset(&rest, &offset) && at_field_end(rest)) {
		reader->rest = rest;
		return offset;
	}
	return column_hex(take_field(reader, "offset"), "offset");
}

/* Takes `word` if it is the next field. */
__attribute__((always_inline)) static inline bool take_if(struct reader *reader, struct span word)
{
	struct span rest = reader->rest;

	span_take_blanks(&rest);
	if (span_length(rest) < span_length(word) ||
	    memcmp(rest.at, word.at, span_length(word)) != 0)
		return false;
	rest.at += span_length(word);
	if (!at_field_end(rest))
		return false;
	reader->rest = rest;
	return true;
}

static struct span take_key(struct reader *reader)
{
	struct span key = take_field(reader, "module key");
	uint64_t identity;

	if (!module_key_parse(key, &identity))
		die("bad module key '%s': expected a label, @ and twelve hex digits",
		    printable_span(key));
	return key;
}

static uint32_t take_module(struct reader *reader)
{
	struct modules *modules = &reader->profile->modules;
	struct known_key *last = &reader->last_key;

	if (!last->module || !take_if(reader, last->key)) {
		last->module = modules_add_key(modules, take_key(reader));
		last->key = span_of(modules_at(modules, last->module)->key);
	}
	return last->module;
}

static void take_module_and_offset(struct reader *reader, uint32_t *module, uint64_t *offset)
{
	if (!take_if(reader, span_of("-"))) {
		*module = take_module(reader);
		*offset = take_offset(reader);
	} else if (!take_if(reader, span_of("-"))) {
		die("bad offset '%s': with no module it must be '-'",
		    printable_span(take_field(reader, "offset")));
	}
}

static uint8_t take_kind(struct reader *reader, enum branch_kind first, enum branch_kind last)
{
	struct span word = take_field(reader, "kind");
	uint8_t kind;

	if (!branch_kind_parse(word, first, last, &kind))
		die("bad kind '%s'", printable_span(word));
	return kind;
}

static struct span unescaped(struct buffer *room, struct span text)
{
	room->count = 0;
	const char *end = unescape(buffer_reserve(room, span_length(text)), text);

	if (!end)
		die("bad escape in '%s': expected \\x and two hex digits", printable_span(text));
	buffer_commit(room, end);
	return buffer_span(room);
}

static const char *unescaped_string(struct buffer *room, struct span text, const char *what)
{
	struct span string = unescaped(room, text);

	if (span_has_nul(string))
		die("bad %s '%s': it holds a NUL", what, printable_span(text));
	return string.at;
}

/* trace 1 1 cond app@3f9a1c22d04e 0x00001210 app@3f9a1c22d04e 0x00001230 0x00001240 */
static void read_trace(struct reader *reader, struct record *trace)
{
	trace->mispredicts = take_count(reader, "mispredict count");
	trace->kind = take_kind(reader, KIND_UNKNOWN, KIND_DECLARED_RET);
	take_module_and_offset(reader, &trace->from_module, &trace->from);
	take_module_and_offset(reader, &trace->to_module, &trace->to);
	if (take_if(reader, span_of("-")))
		return;
	trace->range = take_if(reader, span_of("!")) ? RANGE_INVALID : RANGE_TO_END;
	if (trace->range == RANGE_INVALID)
		return;
	trace->end = take_offset(reader);
	if (!trace->to_module || trace->end < trace->to)
		die("bad end 0x%08" PRIx64 ": expected '!' for a run that goes %s", trace->end,
		    trace->to_module ? "backwards" : "nowhere");
}

static inline bool take_frame(struct span *text, struct stack_frame *frame)
{
	if (!frame->module)
		return span_take(text, "-");
	return take_usual_offset(text, &frame->offset) ||
	       (span_take(text, "0x") && span_take_hex(text, &frame->offset));
}

/* 0x00001183,0x00001244 in a module, and -,- in none. */
static void take_frames(struct reader *reader, uint32_t module, const char *what)
{
	struct span rest = reader->rest;
	bool is_valid;

	span_take_blanks(&rest);
	do {
		struct stack_frame frame = {.module = module};

		is_valid = take_frame(&rest, &frame);
		*ARRAY_PUSH(reader->frames) = frame;
	} while (is_valid && span_take(&rest, ","));
	if (!is_valid || !at_field_end(rest))
		die_of_column(what, take_field(reader, what));
	reader->rest = rest;
}

/* A list of callers stands on many lines. Parsing it only once saves a quarter of the reading. */
static uint32_t take_callers(struct reader *reader, uint32_t module)
{
	uint32_t number = names_add(&reader->line_ends, reader->rest);

	if (number == reader->known_callers.count)
		*ARRAY_PUSH(reader->known_callers) = (struct known_callers){0};

	struct known_callers *known = &reader->known_callers.items[number];

	if (known->module != module) {
		reader->frames.count = 0;
		if (!take_if(reader, span_of("-")))
			take_frames(reader, module, "callers");
		expect_end(reader);
		known->module = module;
		known->stack = stacks_add(&reader->profile->stacks, &reader->frames);
	}
	reader->rest.at = reader->rest.end;
	return known->stack;
}

/* context 10 range app@3f9a1c22d04e 0x00001130 0x0000113e 0x00001183,0x00001244 */
static void read_context(struct reader *reader, struct record *context)
{
	context->kind = take_kind(reader, KIND_RANGE, KIND_BRANCH);
	context->to_module = take_module(reader);
	if (context->kind == KIND_RANGE || !take_if(reader, span_of("-"))) {
		context->from_module = context->to_module;
		context->from = take_offset(reader);
	}
	context->to = take_offset(reader);
	context->stack = take_callers(reader, context->to_module);
	reader->profile->records.expects_distinct = true; /* see sort_stacks() */
}

/* stack 7 make - - libc.so.6@5d21e4ab07c3 0x00027249 make@3f9a1c22d04e 0x00001187,0x00001240 */
static void read_stack(struct reader *reader, struct record stack)
{
	if (!take_if(reader, span_of("-"))) {
		struct span word = take_field(reader, "command");
		struct span command = unescaped(&reader->texts[0], word);

		record_set_command(&stack, command);
		if (!span_is(command, stack.command))
			die("bad command '%s': expected at most 15 bytes, or '-'",
			    printable_span(word));
	}
	reader->frames.count = 0;
	do {
		uint32_t module = take_if(reader, span_of("-")) ? MODULE_NONE : take_module(reader);

		take_frames(reader, module, "frames");
		span_take_blanks(&reader->rest);
	} while (!span_empty(reader->rest) && !take_if(reader, span_of("#")));
	profile_add_stack(reader->profile, stack, &reader->frames);
}

static void read_record(struct reader *reader, enum record_type type)
{
	struct record record = {.type = (uint8_t)type, .count = take_count(reader, "count")};

	if (type == RECORD_STACK) {
		read_stack(reader, record);
		return;
	}
	if (type == RECORD_TRACE) {
		read_trace(reader, &record);
	} else if (type == RECORD_CONTEXT) {
		read_context(reader, &record);
	} else {
		record.from_module = take_module(reader);
		record.from = take_offset(reader);
		record.data = type == RECORD_LOAD ? take_offset(reader) : 0;
	}
	expect_end(reader);
	record_table_add(&reader->profile->records, &record);
}

/* module libwork.so@91c07be4550a - file /opt/demo/lib/libwork.so */
static void read_module(struct reader *reader)
{
	struct modules *modules = &reader->profile->modules;
	struct module module = {0};

	module.key = modules_at(modules, modules_add_key(modules, take_key(reader)))->key;
	module.id = column_build_id(take_field(reader, "build id"));
	module.space = unescaped_string(&reader->texts[0], take_field(reader, "space"), "space");
	struct span path = span_trim(reader->rest);

	module.path = span_is(path, "-") ? "" : unescaped_string(&reader->texts[1], path, "path");
	modules_add(modules, &module);
}

/* symbol kernel.kallsyms@0c1f7be4550a 0x002d8b50 1696 unmap_vmas */
static void read_symbol(struct reader *reader)
{
	struct carried_symbol symbol = {.module = take_module(reader)};

	symbol.start = take_offset(reader);
	symbol.size = take_count(reader, "size");
	if (!symbol.size || symbol.size > UINT32_MAX || symbol.size >= UINT64_MAX - symbol.start)
		die("bad size %" PRIu64, symbol.size);
	struct span name = span_trim(reader->rest);

	if (span_empty(name))
		die_of_column("name", name);
	symbol.name = unescaped_string(&reader->texts[0], name, "name");
	carried_symbols_add(&reader->profile->symbols, &symbol);
}

static bool type_parse(struct span word, enum record_type *type)
{
	for (*type = RECORD_TRACE; *type < RECORD_TYPES; ++*type)
		if (span_is(word, record_type_names[*type]))
			return true;
	return false;
}

/* "event 4 trace cycles:u" and "tally 4 brstack.samples" */
static void read_counter(struct reader *reader, bool is_event)
{
	uint64_t count = take_count(reader, "count");
	struct named_counts *counters = &reader->profile->tallies;

	if (is_event) {
		struct span word = take_field(reader, "kind of record");
		enum record_type type;

		if (!type_parse(word, &type))
			die("bad kind of record '%s'", printable_span(word));
		counters = &reader->profile->events[type];
	}
	struct span name = unescaped(&reader->texts[0], take_field(reader, "name"));

	expect_end(reader);
	named_counts_add(counters, name, count);
}

static void read_line(void *context, struct span line)
{
	struct reader *reader = context;
	enum record_type type;

	reader->rest = line;
	struct span word = span_take_word(&reader->rest);

	if (span_empty(word))
		return;
	if (*word.at == '#') {
		markers_note(&reader->markers, line);
		reader->has_lines |= reader->markers.starts > 0;
		return;
	}
	input_require_whole_line(reader->in);
	reader->has_lines = true;
	if (type_parse(word, &type))
		read_record(reader, type);
	else if (span_is(word, "symbol"))
		read_symbol(reader);
	else if (span_is(word, "module"))
		read_module(reader);
	else if (span_is(word, "event") || span_is(word, "tally"))
		read_counter(reader, span_is(word, "event"));
	else
		die("unknown record '%s'", printable_span(word));
}

static void finish(void *context)
{
	struct reader *reader = context;

	buffer_release(&reader->texts[0]);
	buffer_release(&reader->texts[1]);
	ARRAY_RELEASE(reader->frames);
	names_release(&reader->line_ends);
	ARRAY_RELEASE(reader->known_callers);
	/* A cut line is better explained by the missing #end. */
	if (reader->in->line_was_cut)
		markers_check(&reader->markers, reader->in->name);
}

/* Contexts that we wrote are in order once their stacks are, so waiting for this spares sorts. */
static void sort_stacks(struct profile *profile)
{
	struct translation translation = {.weight = 1,
					  .stack_count = stacks_count(&profile->stacks)};

	translation.stacks = stacks_canonicalize(&profile->stacks, NULL);
	record_table_translate(&profile->records, translation);
	record_table_sum(&profile->records);
}

void counted_read(struct input *in, struct profile *profile)
{
	struct reader reader = {.in = in, .profile = profile};

	input_each_line(in, read_line, finish, &reader);
	markers_check(&reader.markers, in->name);
	if (!reader.has_lines)
		die("%s is empty", in->name);
	if (profile->records.expects_distinct)
		sort_stacks(profile);
}
