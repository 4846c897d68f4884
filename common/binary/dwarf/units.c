#include "binary/dwarf/units.h"

#include "binary/dwarf/die.h"

/* After LTO or dwz, thousands of units share one table. */
static const struct abbreviations *table_at(struct dwarf_file *dwarf, uint64_t offset,
					    struct encoding encoding)
{
	if (offset >= span_length(dwarf->bytes[SECTION_ABBREV]))
		dwarf_fail(dwarf, ".debug_abbrev", "a unit's table lies past the end");

	uint64_t key = offset << 16 | (uint64_t)encoding.version << 8 |
		       (uint64_t)encoding.address_size << 4 | encoding.offset_size;
	uint64_t *number = map_insert(&dwarf->table_numbers, key);

	if (!*number) {
		struct abbreviations *table = xcalloc(1, sizeof(*table));

		*ARRAY_PUSH(dwarf->tables) = table;
		*number = dwarf->tables.count;
		abbreviations_read(table, dwarf->bytes[SECTION_ABBREV], offset, encoding);
	}
	return dwarf->tables.items[*number - 1];
}

/*
 * After the length and the version, DWARF 5 has the unit's type, the size of an address, the offset
 * of its abbreviations and perhaps an id. Earlier versions have that offset and then that size.
 */
static struct dwarf_unit take_header(struct dwarf_file *dwarf, struct cursor *section)
{
	struct dwarf_unit unit = {
		.dwarf = dwarf,
		.offset = (uint64_t)(section->rest.at - dwarf->bytes[SECTION_INFO].at),
		.type = DW_UT_compile};
	struct encoding *encoding = &unit.encoding;
	struct cursor in = take_counted_bytes(section, encoding);
	uint64_t version = cursor_unsigned(&in, 2);

	if (version == 5) {
		unit.type = (uint8_t)cursor_unsigned(&in, 1);
		encoding->address_size = (uint8_t)cursor_unsigned(&in, 1);
	}

	uint64_t table = cursor_unsigned(&in, encoding->offset_size);

	if (version < 5)
		encoding->address_size = (uint8_t)cursor_unsigned(&in, 1);
	if (unit.type == DW_UT_skeleton || unit.type == DW_UT_split_compile)
		unit.id = cursor_unsigned(&in, 8);
	if (unit.type == DW_UT_type || unit.type == DW_UT_split_type)
		cursor_take(&in, 8 + encoding->offset_size); /* a signature, and the type's DIE */
	if (in.failed)
		dwarf_fail(dwarf, ".debug_info", "a unit is cut short");
	if (version < 2 || version > 5)
		dwarf_fail(dwarf, ".debug_info", "a unit's version is not 2 to 5");
	if (encoding->address_size != 4 && encoding->address_size != 8)
		dwarf_fail(dwarf, ".debug_info", "a unit's addresses have neither 4 bytes nor 8");
	encoding->version = (uint8_t)version;
	unit.abbreviations = table_at(dwarf, table, *encoding);
	unit.dies = in.rest;
	return unit;
}

/* A split unit names no bases: its parts start right after the headers of their sections. */
static uint64_t base_of(const struct die *root, enum die_attribute base, unsigned header_fields)
{
	struct encoding encoding = root->unit->encoding;

	if (die_has(root, base) || encoding.version < 5)
		return die_number(root, base);
	return (encoding.offset_size == 8 ? 12 : 4) + header_fields;
}

static void learn_from_root(struct dwarf_unit *unit)
{
	struct die root;

	die_read_root(&root, unit);
	/* Before DWARF 5, a skeleton that has children describes its inlined calls itself. */
	if (die_has(&root, DIE_DWO_ID)) {
		unit->id = die_number(&root, DIE_DWO_ID);
		unit->type = die_has(&root, DIE_DWO_NAME) && !root.abbreviation->has_children
				     ? DW_UT_skeleton
				     : DW_UT_split_compile;
	}

	uint64_t language = die_number(&root, DIE_LANGUAGE);

	unit->is_c = language == DW_LANG_C89 || language == DW_LANG_C99 || language == DW_LANG_C11;
	unit->addr_base = die_number(&root, DIE_ADDR_BASE);
	unit->rnglists_base = base_of(&root, DIE_RNGLISTS_BASE, 8);
	unit->str_offsets_base = base_of(&root, DIE_STR_OFFSETS_BASE, 4);
	unit->base_vaddr = die_address(&root, DIE_LOW_PC);
}

void dwarf_file_init(struct dwarf_file *dwarf, const struct elf_file *file,
		     const struct span bytes[DWARF_SECTIONS])
{
	dwarf->file = file;
	memcpy(dwarf->bytes, bytes, sizeof(dwarf->bytes));
	for (struct cursor in = {.rest = bytes[SECTION_INFO]}; cursor_left(&in);) {
		struct dwarf_unit unit = take_header(dwarf, &in);

		if (unit.type < DW_UT_compile || unit.type > DW_UT_split_type)
			continue;
		learn_from_root(&unit);
		*ARRAY_PUSH(dwarf->units) = unit;
	}
}

void dwarf_file_release(struct dwarf_file *dwarf)
{
	ARRAY_EACH(table, dwarf->tables) {
		abbreviations_release(*table);
		free(*table);
	}
	ARRAY_RELEASE(dwarf->tables);
	ARRAY_RELEASE(dwarf->units);
	map_release(&dwarf->table_numbers);
}
