/*
 * A table is a header, which lists folders and files, and then a program for a small machine
 * whose registers are one row. Some opcodes change a register; others also append the row.
 */
#include "binary/dwarf/line_table.h"

#include "base/search.h"
#include "binary/dwarf/form.h"

struct header {
	const struct line_sections *sections;
	struct encoding encoding;
	unsigned instruction_size, line_range, opcode_base;
	int8_t line_base;
	bool starts_as_statement;
	const char *operand_counts; /* of the standard opcodes, from 1 */
};

/* NULL if it is out of reach. */
static const char *text_of(const struct line_sections *sections, struct form_value value)
{
	if (value.form != DW_FORM_strp && value.form != DW_FORM_line_strp)
		return value.text;

	struct cursor in =
		cursor_from(value.form == DW_FORM_strp ? sections->strings : sections->line_strings,
			    value.number);
	const char *text = cursor_string(&in);

	return in.failed ? NULL : text;
}

/* Version 5: the (content, form) pairs of an entry, then the entries. */
static void read_described_list(struct cursor *in, const struct header *header,
				struct line_table *table, bool of_files)
{
	uint64_t field_count = cursor_unsigned(in, 1);
	struct cursor first_format = *in;

	for (uint64_t i = 0; i < 2 * field_count; i++)
		cursor_uleb128(in);
	for (uint64_t left = cursor_uleb128(in); left && field_count && !in->failed; left--) {
		struct cursor format = first_format;
		struct line_file entry = {0};

		for (uint64_t i = 0; i < field_count; i++) {
			uint64_t content = cursor_uleb128(&format);
			uint64_t form = cursor_uleb128(&format);
			struct form_value value = form_read(in, form, header->encoding);

			/* Entries that take no bytes could go on for ever. */
			in->failed |= !form_size(form, header->encoding);
			if (content == DW_LNCT_path)
				entry.name = text_of(header->sections, value);
			else if (content == DW_LNCT_directory_index)
				entry.folder = value.number;
		}
		*(of_files ? ARRAY_PUSH(table->files) : ARRAY_PUSH(table->folders)) = entry;
	}
}

/* Before version 5, both lists count from 1 and end with an empty name. */
static void read_plain_lists(struct cursor *in, struct line_table *table)
{
	const char *name;

	*ARRAY_PUSH(table->folders) = (struct line_file){0};
	*ARRAY_PUSH(table->files) = (struct line_file){0};
	while (*(name = cursor_string(in)))
		*ARRAY_PUSH(table->folders) = (struct line_file){.name = name};
	while (*(name = cursor_string(in))) {
		*ARRAY_PUSH(table->files) =
			(struct line_file){.name = name, .folder = cursor_uleb128(in)};
		cursor_uleb128(in); /* time */
		cursor_uleb128(in); /* size */
	}
}

static const char *read_header(struct cursor *unit, struct header *header, struct line_table *table)
{
	uint64_t version = cursor_unsigned(unit, 2);

	if (version < 2 || version > 5)
		return "its version is not 2 to 5";
	if (version == 5)
		cursor_take(unit, 2); /* the sizes of addresses and segments */

	struct cursor in = cursor_take(unit, cursor_unsigned(unit, header->encoding.offset_size));

	header->instruction_size = (unsigned)cursor_unsigned(&in, 1);
	cursor_take(&in, version >= 4); /* VLIW operations */
	header->starts_as_statement = cursor_unsigned(&in, 1);
	header->line_base = (int8_t)cursor_unsigned(&in, 1);
	header->line_range = (unsigned)cursor_unsigned(&in, 1);
	header->opcode_base = (unsigned)cursor_unsigned(&in, 1);
	header->operand_counts = cursor_take(&in, (uint64_t)header->opcode_base - 1).rest.at;
	if (version == 5) {
		read_described_list(&in, header, table, false);
		read_described_list(&in, header, table, true);
	} else {
		read_plain_lists(&in, table);
	}
	return in.failed || !header->line_range ? "its header is damaged" : NULL;
}

struct machine {
	const struct header *header;
	struct line_table *table;
	struct line_row row;
	size_t first_row; /* of the open sequence */
};

static void start_sequence(struct machine *machine)
{
	machine->row = (struct line_row){
		.line = 1, .file = 1, .is_statement = machine->header->starts_as_statement};
	machine->first_row = machine->table->rows.count;
}

static void end_sequence(struct machine *machine)
{
	struct line_table *table = machine->table;
	size_t first = machine->first_row, count = table->rows.count - first;
	uint64_t start = count ? table->rows.items[first].vaddr : UINT64_MAX;

	if (start >= machine->header->sections->lowest_code && start < machine->row.vaddr)
		*ARRAY_PUSH(table->sequences) = (struct line_sequence){.start = start,
								       .end = machine->row.vaddr,
								       .first_row = first,
								       .row_count = count};
	else
		table->rows.count = first;
	start_sequence(machine);
}

/* Rows that step backwards are left out, so that the rest can be searched. */
static void append_row(struct machine *machine)
{
	struct line_table *table = machine->table;

	if (table->rows.count == machine->first_row ||
	    machine->row.vaddr >= table->rows.items[table->rows.count - 1].vaddr)
		*ARRAY_PUSH(table->rows) = machine->row;
	machine->row.discriminator = 0;
}

static void run_extended(struct machine *machine, struct cursor *program)
{
	struct cursor in = cursor_take(program, cursor_uleb128(program));

	switch (cursor_unsigned(&in, 1)) {
	case DW_LNE_end_sequence:
		end_sequence(machine);
		break;
	case DW_LNE_set_address:
		machine->row.vaddr = cursor_unsigned(&in, (unsigned)MIN(cursor_left(&in), 8));
		break;
	case DW_LNE_set_discriminator:
		machine->row.discriminator = (uint32_t)cursor_uleb128(&in);
		break;
	default:
		break;
	}
}

static void advance(struct machine *machine, uint64_t instructions)
{
	machine->row.vaddr += instructions * machine->header->instruction_size;
}

static void run_standard(struct machine *machine, struct cursor *in, unsigned opcode)
{
	const struct header *header = machine->header;

	switch (opcode) {
	case DW_LNS_copy:
		append_row(machine);
		break;
	case DW_LNS_advance_pc:
		advance(machine, cursor_uleb128(in));
		break;
	case DW_LNS_advance_line:
		machine->row.line += (uint32_t)cursor_sleb128(in);
		break;
	case DW_LNS_set_file:
		machine->row.file = (uint32_t)cursor_uleb128(in);
		break;
	case DW_LNS_negate_stmt:
		machine->row.is_statement ^= true;
		break;
	case DW_LNS_const_add_pc:
		advance(machine, (255 - header->opcode_base) / header->line_range);
		break;
	case DW_LNS_fixed_advance_pc:
		machine->row.vaddr += cursor_unsigned(in, 2);
		break;
	default:
		for (uint8_t left = (uint8_t)header->operand_counts[opcode - 1]; left; left--)
			cursor_uleb128(in);
	}
}

/* A special opcode packs a step of the address and a step of the line. */
static void run_special(struct machine *machine, unsigned opcode)
{
	const struct header *header = machine->header;
	unsigned packed = opcode - header->opcode_base;

	advance(machine, packed / header->line_range);
	machine->row.line += (uint32_t)header->line_base + packed % header->line_range;
	append_row(machine);
}

static int compare_sequences(const void *left, const void *right)
{
	const struct line_sequence *a = left, *b = right;

	return a->start != b->start ? COMPARE(a->start, b->start)
				    : COMPARE(b->first_row, a->first_row);
}

const char *line_table_read(struct line_table *table, const struct line_sections *sections,
			    uint64_t offset)
{
	struct header header = {.sections = sections};
	struct cursor section = cursor_from(sections->lines, offset);
	struct cursor in = take_counted_bytes(&section, &header.encoding);
	const char *fault =
		section.failed ? "it overruns its section" : read_header(&in, &header, table);
	struct machine machine = {.header = &header, .table = table};

	if (fault)
		return fault;
	start_sequence(&machine);
	while (cursor_left(&in) && !in.failed) {
		unsigned opcode = (uint8_t)*in.rest.at++;

		if (opcode >= header.opcode_base)
			run_special(&machine, opcode);
		else if (opcode)
			run_standard(&machine, &in, opcode);
		else
			run_extended(&machine, &in);
	}
	ARRAY_SORT(table->sequences, compare_sequences);
	return in.failed ? "its program is cut short" : NULL;
}

static bool start_search(const struct line_table *table, struct line_search *search, uint64_t vaddr)
{
	const struct line_sequence *sequence = ARRAY_FLOOR(table->sequences, start, vaddr);

	if (!sequence || vaddr >= sequence->end)
		return false;

	const struct line_row *rows = table->rows.items + sequence->first_row;
	bool is_last = sequence + 1 == table->sequences.items + table->sequences.count;

	search->rest.first =
		rows + count_below(&rows->vaddr, sequence->row_count, sizeof(*rows), vaddr + 1) - 1;
	search->rest.past = rows + sequence->row_count;
	search->end = is_last ? sequence->end : MIN(sequence->end, sequence[1].start);
	return true;
}

const struct line_row *line_table_find_next(const struct line_table *table,
					    struct line_search *search, uint64_t vaddr)
{
	struct line_rows *rest = &search->rest;

	if (vaddr >= search->end && !start_search(table, search, vaddr))
		return NULL;
	while (rest->first + 1 < rest->past && rest->first[1].vaddr <= vaddr)
		rest->first++;
	return rest->first;
}

const struct line_row *line_table_find(const struct line_table *table, uint64_t vaddr)
{
	return line_table_find_next(table, &(struct line_search){0}, vaddr);
}

struct line_rows line_table_rows(const struct line_table *table, uint64_t start, uint64_t end)
{
	const struct line_sequence *sequence = ARRAY_FLOOR(table->sequences, start, start);

	if (!sequence || start >= sequence->end)
		return (struct line_rows){0};

	const struct line_row *rows = table->rows.items + sequence->first_row;
	size_t first = count_below(&rows->vaddr, sequence->row_count, sizeof(*rows), start),
	       past = count_below(&rows->vaddr, sequence->row_count, sizeof(*rows), end);

	if (first == past || rows[first].vaddr > start)
		first--;
	return (struct line_rows){rows + first, rows + past};
}

/* Puts `folder` in front of a relative path, which it frees. */
static char *prepend_folder(const char *folder, char *path)
{
	if (!folder || !*folder || *path == '/')
		return path;
	char *longer = xasprintf("%s/%s", folder, path);

	free(path);
	return longer;
}

const char *line_table_path(struct line_table *table, uint32_t file, const char *build_folder)
{
	if (file >= table->files.count)
		return NULL;
	struct line_file *entry = &table->files.items[file];

	if (entry->name && !entry->path) {
		char *path = xstrdup(entry->name);

		/* Folder 0 is the build folder in every version. */
		if (entry->folder && entry->folder < table->folders.count)
			path = prepend_folder(table->folders.items[entry->folder].name, path);
		entry->path = prepend_folder(build_folder, path);
	}
	return entry->path;
}

void line_table_empty(struct line_table *table)
{
	ARRAY_EACH(file, table->files)
		free(file->path);
	table->rows.count = table->sequences.count = table->folders.count = table->files.count = 0;
}

void line_table_release(struct line_table *table)
{
	line_table_empty(table);
	ARRAY_RELEASE(table->rows);
	ARRAY_RELEASE(table->sequences);
	ARRAY_RELEASE(table->folders);
	ARRAY_RELEASE(table->files);
}
