#include "format/counted.h"

#include <inttypes.h>

#include "base/escape.h"
#include "base/io/output.h"
#include "format/column.h"

enum {
	OFFSET_DIGITS = 8,
	/* Two counts, a kind and three offsets, with their spaces. */
	NUMBERS_ROOM = 8 * NUMBER_ROOM,
};

void profile_write_start(FILE *out)
{
	fputs("#pa/1\n", out);
	fflush(out);
}

void profile_write_end(FILE *out)
{
	fputs("#end\n", out);
}

static void put_counters(struct buffer *text, const char *record, const char *type,
			 const struct named_counts *counters)
{
	uint32_t *order = names_sorted(&counters->names);

	for (size_t i = 0; i < counters->counts.count; i++) {
		buffer_printf(text, "%s ", record);
		buffer_put_decimal(text, counters->counts.items[order[i]]);
		buffer_printf(text, " %s%s", type, *type ? " " : "");
		escape_word(text, counters->names.texts.items[order[i]]);
		buffer_put_char(text, '\n');
	}
	free(order);
}

static void module_format(struct buffer *text, const struct module *module)
{
	buffer_printf(text, "module %s %s ", module->key, build_id_format(&module->id).text);
	escape_word(text, span_of(module->space));
	buffer_put_char(text, ' ');
	column_put_text(text, span_of(module->path), escape_line);
}

static const char *key_of(const struct profile *profile, uint32_t module)
{
	return module ? modules_at(&profile->modules, module)->key : "-";
}

static void put_symbols(struct buffer *text, const struct profile *profile)
{
	for (size_t i = 0; i < carried_symbols_count(&profile->symbols); i++) {
		struct carried_symbol symbol = carried_symbols_at(&profile->symbols, i);

		buffer_printf(text, "symbol %s 0x%0*" PRIx64 " %" PRIu64 " ",
			      key_of(profile, symbol.module), OFFSET_DIGITS, symbol.start,
			      symbol.size);
		escape_line(text, span_of(symbol.name));
		buffer_put_char(text, '\n');
	}
}

void profile_write_head(FILE *out, const struct profile *profile)
{
	struct buffer text = {0};

	ARRAY_EACH(module, profile->modules.list) {
		if (!module->space)
			continue;
		module_format(&text, module);
		buffer_put_char(&text, '\n');
	}
	put_symbols(&text, profile);
	for (int type = 0; type < RECORD_TYPES; type++)
		put_counters(&text, "event", record_type_names[type], &profile->events[type]);
	put_counters(&text, "tally", "", &profile->tallies);
	output_drain_and_release(out, &text);
}

static char *put_word(char *to, const char *word)
{
	*to++ = ' ';
	return stpcpy(to, word);
}

static char *put_count(char *to, uint64_t count)
{
	*to++ = ' ';
	return format_decimal(to, count);
}

/* Nearly all have the least number of digits, which takes a third of the instructions. */
static inline char *put_offset(char *to, uint64_t offset)
{
	to = mempcpy(to, " 0x", 3);
	if (offset > UINT32_MAX)
		return format_hex(to, offset, OFFSET_DIGITS);

	uint64_t digits = hex_digits((uint32_t)offset);

	return mempcpy(to, &digits, OFFSET_DIGITS);
}

static char *put_offset_in(char *to, uint32_t module, uint64_t offset)
{
	return module ? put_offset(to, offset) : put_word(to, "-");
}

static inline void put_frame(struct buffer *text, struct stack_frame frame, bool is_first)
{
	char *to = buffer_reserve(text, NUMBERS_ROOM);

	buffer_commit(text, put_offset_in(to, frame.module, frame.offset));
	*to = is_first ? ' ' : ',';
}

/* 0x00001188,0x00001240, or "-". They are all in the record's own module. */
static void put_callers(struct buffer *text, const struct stacks *stacks, uint32_t stack)
{
	struct stack_frame caller;

	if (stack == STACK_EMPTY)
		buffer_put(text, " -");
	for (size_t i = 0; stacks_frame(stacks, stack, i, &caller); i++)
		put_frame(text, caller, !i);
}

/* Frames that follow each other in one module share its key. */
static void put_keyed_frame(struct buffer *text, const struct profile *profile,
			    struct stack_frame frame, uint32_t *last_module)
{
	if (frame.module != *last_module) {
		buffer_put_char(text, ' ');
		buffer_put(text, key_of(profile, frame.module));
	}
	put_frame(text, frame, frame.module != *last_module);
	*last_module = frame.module;
}

static void put_stack(struct buffer *text, const struct profile *profile,
		      const struct record *record)
{
	struct stack_frame frame, leaf = {record->from_module, record->from};
	uint32_t module = UINT32_MAX;

	column_put_text(text, span_of(record->command), escape_word);
	for (size_t i = 0; stacks_frame(&profile->stacks, record->stack, i, &frame); i++)
		put_keyed_frame(text, profile, frame, &module);
	put_keyed_frame(text, profile, leaf, &module);
}

void record_format(struct buffer *text, const struct profile *profile, const struct record *record)
{
	const char *from_key = key_of(profile, record->from_module);
	const char *to_key = key_of(profile, record->to_module);
	char *to = buffer_reserve(text, NUMBERS_ROOM + strlen(from_key) + strlen(to_key));

	to = put_count(stpcpy(to, record_type_names[record->type]), record->count);
	switch (record->type) {
	case RECORD_TRACE:
		to = put_word(put_count(to, record->mispredicts), branch_kind_names[record->kind]);
		to = put_offset_in(put_word(to, from_key), record->from_module, record->from);
		to = put_offset_in(put_word(to, to_key), record->to_module, record->to);
		if (record->range == RANGE_TO_END)
			to = put_offset(to, record->end);
		else
			to = put_word(to, record->range == RANGE_UNKNOWN ? "-" : "!");
		break;
	case RECORD_CONTEXT:
		to = put_word(put_word(to, branch_kind_names[record->kind]), to_key);
		to = put_offset(put_offset_in(to, record->from_module, record->from), record->to);
		break;
	case RECORD_STACK:
		*to++ = ' ';
		break;
	default:
		to = put_offset(put_word(to, from_key), record->from);
		if (record->type == RECORD_LOAD)
			to = put_offset(to, record->data);
	}
	buffer_commit(text, to);
	if (record->type == RECORD_CONTEXT)
		put_callers(text, &profile->stacks, record->stack);
	else if (record->type == RECORD_STACK)
		put_stack(text, profile, record);
}

static void format_line(struct buffer *text, const struct record *record, const void *profile)
{
	record_format(text, profile, record);
}

void profile_write(FILE *out, const struct profile *profile)
{
	profile_write_head(out, profile);
	record_table_write(out, &profile->records, format_line, profile);
	profile_write_end(out);
}
