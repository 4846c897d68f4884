/*
 * An abbreviation is a code, a tag, a byte that says whether children follow, and fields: pairs of
 * an attribute and a form, up to a pair of zeros. A code of zero ends the table.
 */
#include "binary/dwarf/abbreviations.h"

#include "base/sort.h"

enum {
	GNU_DISCRIMINATOR = 0x2136 /* DW_AT_GNU_discriminator, which older headers lack */
};

static enum die_attribute attribute_of(uint64_t name)
{
	switch (name) {
	case DW_AT_abstract_origin:
		return DIE_ABSTRACT_ORIGIN;
	case DW_AT_addr_base:
	case DW_AT_GNU_addr_base:
		return DIE_ADDR_BASE;
	case DW_AT_call_file:
		return DIE_CALL_FILE;
	case DW_AT_call_line:
		return DIE_CALL_LINE;
	case DW_AT_comp_dir:
		return DIE_COMP_DIR;
	case DW_AT_decl_line:
		return DIE_DECL_LINE;
	case GNU_DISCRIMINATOR:
		return DIE_DISCRIMINATOR;
	case DW_AT_GNU_dwo_id:
		return DIE_DWO_ID;
	case DW_AT_dwo_name:
	case DW_AT_GNU_dwo_name:
		return DIE_DWO_NAME;
	case DW_AT_high_pc:
		return DIE_HIGH_PC;
	case DW_AT_language:
		return DIE_LANGUAGE;
	case DW_AT_linkage_name:
	case DW_AT_MIPS_linkage_name:
		return DIE_LINKAGE_NAME;
	case DW_AT_low_pc:
		return DIE_LOW_PC;
	case DW_AT_name:
		return DIE_NAME;
	case DW_AT_producer:
		return DIE_PRODUCER;
	case DW_AT_ranges:
		return DIE_RANGES;
	case DW_AT_GNU_ranges_base:
		return DIE_RANGES_BASE;
	case DW_AT_rnglists_base:
		return DIE_RNGLISTS_BASE;
	case DW_AT_sibling:
		return DIE_SIBLING;
	case DW_AT_specification:
		return DIE_SPECIFICATION;
	case DW_AT_stmt_list:
		return DIE_STMT_LIST;
	case DW_AT_str_offsets_base:
		return DIE_STR_OFFSETS_BASE;
	default:
		return DIE_OTHER;
	}
}

static struct abbreviation take_abbreviation(struct abbreviations *table, struct cursor *in,
					     uint64_t code)
{
	struct abbreviation abbreviation = {.code = code,
					    .first_field = (uint32_t)table->fields.count,
					    .tag = (uint16_t)cursor_uleb128(in)};

	abbreviation.has_children = cursor_unsigned(in, 1);
	for (;;) {
		uint64_t name = cursor_uleb128(in), form = cursor_uleb128(in);

		if (!name && !form)
			return abbreviation;

		struct die_field field = {
			.constant = form == DW_FORM_implicit_const ? cursor_sleb128(in) : 0,
			.gap = abbreviation.gap,
			.form = (uint16_t)form,
			.attribute = (uint8_t)attribute_of(name),
			.size = (int8_t)form_size(form, table->encoding)};

		if (field.size == SIZE_VARIES || abbreviation.size == SIZE_VARIES ||
		    __builtin_add_overflow(abbreviation.size, field.size, &abbreviation.size))
			abbreviation.size = SIZE_VARIES;
		if (field.attribute == DIE_OTHER && field.size != SIZE_VARIES) {
			abbreviation.gap += (uint32_t)field.size;
			continue;
		}
		*ARRAY_PUSH(table->fields) = field;
		abbreviation.field_count++;
		abbreviation.gap = 0;
		abbreviation.attributes |= 1U << field.attribute;
	}
}

void abbreviations_read(struct abbreviations *table, struct span section, uint64_t offset,
			struct encoding encoding)
{
	struct cursor in = cursor_from(section, offset);
	bool is_sorted = true;

	*table = (struct abbreviations){.encoding = encoding};
	for (uint64_t code; (code = cursor_uleb128(&in));) {
		struct abbreviation abbreviation = take_abbreviation(table, &in, code);

		if (in.failed)
			break;
		*ARRAY_PUSH(table->list) = abbreviation;
		is_sorted &= code == table->list.count;
	}
	if (!is_sorted)
		ARRAY_SORT_BY(table->list, code);
}

void abbreviations_release(struct abbreviations *table)
{
	ARRAY_RELEASE(table->list);
	ARRAY_RELEASE(table->fields);
}

void abbreviations_take_values(const struct abbreviations *table,
			       const struct abbreviation *abbreviation, struct cursor *in,
			       struct form_value values[DIE_ATTRIBUTES])
{
	for (uint32_t i = 0; i < abbreviation->field_count; i++) {
		const struct die_field *field = &table->fields.items[abbreviation->first_field + i];

		cursor_take(in, field->gap);
		if (field->size == SIZE_VARIES)
			values[field->attribute] = form_read(in, field->form, table->encoding);
		else
			values[field->attribute] = (struct form_value){
				.form = field->form,
				.number = take_fixed(in, (unsigned)field->size) +
					  (uint64_t)field->constant};
	}
	cursor_take(in, abbreviation->gap);
}
