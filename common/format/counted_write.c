#include "format/counted.h"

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

void profile_write_head(FILE *out, const struct profile *profile)
{
	struct buffer text = {0};

	ARRAY_EACH(module, profile->modules.list) {
		if (!module->space)
			continue;
		module_format(&text, module);
		buffer_put_char(&text, '\n');
	}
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

static char *put_offset(char *to, uint64_t offset)
{
	return format_hex(mempcpy(to, " 0x", 3), offset, OFFSET_DIGITS);
}

static char *put_offset_in(char *to, uint32_t module, uint64_t offset)
{
	return module ? put_offset(to, offset) : put_word(to, "-");
}

static const char *key_of(const struct profile *profile, uint32_t module)
{
	return module ? modules_at(&profile->modules, module)->key : "-";
}

/* 0x00001188,0x00001240, or "-". They are all in the record's own module. */
static void put_callers(struct buffer *text, const struct stacks *stacks, uint32_t stack)
{
	struct stack_frame caller;

	buffer_put(text, stack == STACK_EMPTY ? "-" : "");
	for (size_t i = 0; stacks_frame(stacks, stack, i, &caller); i++) {
		if (i)
			buffer_put_char(text, ',');
		buffer_put(text, "0x");
		buffer_put_hex(text, caller.offset, OFFSET_DIGITS);
	}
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
