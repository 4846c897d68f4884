#include "binary/dwarf/die.h"

enum {
	NESTING_LIMIT = 4096
};

void dwarf_fail(const struct dwarf_file *dwarf, const char *section, const char *cause)
{
	die("%s: cannot read its DWARF in %s: %s", printable(dwarf->file->path), section, cause);
}

static noreturn void die_of_entry(const struct dwarf_unit *unit)
{
	dwarf_fail(unit->dwarf, ".debug_info or .debug_abbrev",
		   "an entry does not match any abbreviation");
}

static inline const struct abbreviation *abbreviation_of(const struct dwarf_unit *unit,
							 uint64_t code)
{
	const struct abbreviation *abbreviation = abbreviations_find(unit->abbreviations, code);

	if (!abbreviation)
		die_of_entry(unit);
	return abbreviation;
}

/* Returns where the next entry starts. */
static const char *read_values(struct die *die, const char *first)
{
	struct cursor in = {.rest = {first, die->unit->dies.end}};

	abbreviations_take_values(die->unit->abbreviations, die->abbreviation, &in, die->values);
	if (in.failed)
		die_of_entry(die->unit);
	return in.rest.at;
}

void die_read(struct die *die, const struct dwarf_unit *unit, const char *at)
{
	struct cursor in = {.rest = {at, unit->dies.end}};

	die->unit = unit;
	die->at = at;
	die->abbreviation = abbreviation_of(unit, cursor_uleb128(&in));
	read_values(die, in.rest.at);
}

uint64_t unit_table_item(const struct dwarf_unit *unit, enum dwarf_section section, uint64_t base,
			 uint64_t index)
{
	struct cursor in = cursor_from(unit->dwarf->bytes[section], base);
	unsigned size =
		section == SECTION_ADDR ? unit->encoding.address_size : unit->encoding.offset_size;

	if (!bytes_skip(&in.rest, index, size) || cursor_left(&in) < size)
		dwarf_fail(unit->dwarf, dwarf_section_names[section], "an index is past the end");
	return cursor_unsigned(&in, size);
}

bool form_is_address(uint64_t form)
{
	return form == DW_FORM_addr || form == DW_FORM_addrx || form == DW_FORM_GNU_addr_index ||
	       (form >= DW_FORM_addrx1 && form <= DW_FORM_addrx4);
}

uint64_t die_address(const struct die *die, enum die_attribute attribute)
{
	const struct form_value *value = &die->values[attribute];

	if (!die_has(die, attribute) || !form_is_address(value->form))
		return 0;
	return value->form == DW_FORM_addr ? value->number : unit_address(die->unit, value->number);
}

static const struct dwarf_file *supplement_of(const struct dwarf_file *dwarf)
{
	if (!dwarf->supplement)
		dwarf_fail(dwarf, ".debug_info", "it refers to a dwz file, but names none");
	return dwarf->supplement;
}

/* A section of strings ends with a NUL. */
static const char *string_in(const struct dwarf_file *dwarf, enum dwarf_section section,
			     uint64_t offset)
{
	if (offset >= span_length(dwarf->bytes[section]))
		dwarf_fail(dwarf, dwarf_section_names[section], "a string is past the end");
	return dwarf->bytes[section].at + offset;
}

const char *die_string(const struct die *die, enum die_attribute attribute)
{
	const struct dwarf_unit *unit = die->unit;
	const struct form_value *value = &die->values[attribute];

	if (!die_has(die, attribute))
		return NULL;
	switch (value->form) {
	case DW_FORM_string:
		return value->text;
	case DW_FORM_strp:
		return string_in(unit->dwarf, SECTION_STR, value->number);
	case DW_FORM_line_strp:
		return string_in(unit->dwarf, SECTION_LINE_STR, value->number);
	case DW_FORM_GNU_strp_alt:
	case DW_FORM_strp_sup:
		return string_in(supplement_of(unit->dwarf), SECTION_STR, value->number);
	case DW_FORM_GNU_str_index:
	case DW_FORM_strx:
	case DW_FORM_strx1:
	case DW_FORM_strx2:
	case DW_FORM_strx3:
	case DW_FORM_strx4:
		return string_in(unit->dwarf, SECTION_STR,
				 unit_table_item(unit, SECTION_STR_OFFSETS, unit->str_offsets_base,
						 value->number));
	default:
		dwarf_fail(unit->dwarf, ".debug_info or .debug_abbrev", "a name is no string");
	}
}

/* `offset` counts from the unit's header. */
static void read_within(struct die *die, const struct dwarf_file *dwarf,
			const struct dwarf_unit *unit, uint64_t offset)
{
	const char *header = unit ? dwarf->bytes[SECTION_INFO].at + unit->offset : NULL;

	if (!unit || offset < (uint64_t)(unit->dies.at - header) ||
	    offset >= (uint64_t)(unit->dies.end - header))
		dwarf_fail(dwarf, ".debug_info", "a reference leads to no entry");
	die_read(die, unit, header + offset);
}

/* `offset` counts from the start of .debug_info. */
static void read_anywhere(struct die *die, const struct dwarf_file *dwarf, uint64_t offset)
{
	const struct dwarf_unit *unit = ARRAY_FLOOR(dwarf->units, offset, offset);

	read_within(die, dwarf, unit, unit ? offset - unit->offset : 0);
}

bool die_follow(const struct die *die, struct die *next)
{
	const struct dwarf_unit *unit = die->unit;
	enum die_attribute attribute =
		die_has(die, DIE_ABSTRACT_ORIGIN) ? DIE_ABSTRACT_ORIGIN : DIE_SPECIFICATION;

	if (!die_has(die, attribute))
		return false;

	struct form_value link = die->values[attribute];

	if (link.form >= DW_FORM_ref1 && link.form <= DW_FORM_ref_udata)
		read_within(next, unit->dwarf, unit, link.number);
	else if (link.form == DW_FORM_ref_addr)
		read_anywhere(next, unit->dwarf, link.number);
	else if (link.form == DW_FORM_GNU_ref_alt || link.form == DW_FORM_ref_sup4 ||
		 link.form == DW_FORM_ref_sup8)
		read_anywhere(next, supplement_of(unit->dwarf), link.number);
	else
		dwarf_fail(unit->dwarf, ".debug_info", "a reference leads to no entry");
	return true;
}

static bool has_tag_in(const struct abbreviation *abbreviation, uint64_t tags)
{
	return abbreviation->tag < 64 && TAGS_OF(abbreviation->tag) & tags;
}

/* Types with no function inside. In a kernel, their members are most of the entries. */
static uint64_t barren_tags(const struct dwarf_unit *unit)
{
	uint64_t records = TAGS_OF(DW_TAG_structure_type) | TAGS_OF(DW_TAG_union_type);

	return unit->is_c ? records | TAGS_OF(DW_TAG_enumeration_type) |
				    TAGS_OF(DW_TAG_subroutine_type)
			  : 0;
}

/* Moves on to the entry after its children, if it says where that is. */
static bool skip_children(const struct die *die, struct cursor *in)
{
	const struct dwarf_unit *unit = die->unit;
	uint64_t here =
		(uint64_t)(in->rest.at - unit->dwarf->bytes[SECTION_INFO].at) - unit->offset;

	return die_has(die, DIE_SIBLING) && die->values[DIE_SIBLING].form == DW_FORM_ref4 &&
	       bytes_skip(&in->rest, 1, die_number(die, DIE_SIBLING) - here);
}

/* Entries lie parents first, and a code of 0 ends a list of children. */
void die_walk(const struct dwarf_unit *unit, uint64_t tags, die_visitor *visit, void *context,
	      ptrdiff_t outer)
{
	struct cursor in = {.rest = unit->dies};
	ptrdiff_t outers[NESTING_LIMIT];
	struct die each = {.unit = unit};
	uint64_t barren = barren_tags(unit);
	size_t depth = 0;

	do {
		const char *at = in.rest.at;
		uint64_t code = cursor_uleb128(&in);

		if (!code) {
			outer = outers[--depth];
			continue;
		}

		const struct abbreviation *abbreviation = abbreviation_of(unit, code);
		bool is_wanted = has_tag_in(abbreviation, tags),
		     is_barren = has_tag_in(abbreviation, barren);
		ptrdiff_t inner = outer;

		if (is_wanted || is_barren || abbreviation->size == SIZE_VARIES ||
		    !bytes_skip(&in.rest, 1, (size_t)abbreviation->size)) {
			each.at = at;
			each.abbreviation = abbreviation;
			in.rest.at = read_values(&each, in.rest.at);
		}
		if (is_wanted)
			inner = visit(context, &each, outer);
		if (!abbreviation->has_children || (is_barren && skip_children(&each, &in)))
			continue;
		if (depth == NESTING_LIMIT)
			die("%s: its DWARF nests over %d deep", printable(unit->dwarf->file->path),
			    NESTING_LIMIT);
		outers[depth++] = outer;
		outer = inner;
	} while (depth && cursor_left(&in));
}
