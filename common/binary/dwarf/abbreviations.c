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

struct field {
	uint64_t name, form;
	int64_t constant; /* with DW_FORM_implicit_const, the value is here and not in the DIE */
};

/* False after the last. */
static inline bool take_field(struct cursor *in, struct field *field)
{
	field->name = cursor_uleb128(in);
	field->form = cursor_uleb128(in);
	field->constant = field->form == DW_FORM_implicit_const ? cursor_sleb128(in) : 0;
	return field->name || field->form;
}

static struct abbreviation take_abbreviation(struct cursor *in, uint64_t code,
					     struct encoding encoding)
{
	struct abbreviation abbreviation = {.code = code, .tag = (uint16_t)cursor_uleb128(in)};

	abbreviation.has_children = cursor_unsigned(in, 1);
	abbreviation.fields = in->rest.at;
	for (struct field field; take_field(in, &field);) {
		int size = form_size(field.form, encoding);

		abbreviation.attributes |= 1U << attribute_of(field.name);
		if (size == SIZE_VARIES || abbreviation.size == SIZE_VARIES ||
		    __builtin_add_overflow(abbreviation.size, size, &abbreviation.size))
			abbreviation.size = SIZE_VARIES;
	}
	return abbreviation;
}

void abbreviations_read(struct abbreviations *table, struct span section, uint64_t offset,
			struct encoding encoding)
{
	struct cursor in = cursor_from(section, offset);
	bool is_sorted = true;

	*table = (struct abbreviations){.encoding = encoding, .end = section.end};
	for (uint64_t code; (code = cursor_uleb128(&in));) {
		struct abbreviation abbreviation = take_abbreviation(&in, code, encoding);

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
}

void abbreviations_take_values(const struct abbreviations *table,
			       const struct abbreviation *abbreviation, struct cursor *in,
			       struct form_value values[DIE_ATTRIBUTES])
{
	struct cursor fields = {.rest = {abbreviation->fields, table->end}};

	for (struct field field; take_field(&fields, &field);) {
		struct form_value *value = &values[attribute_of(field.name)];

		*value = form_read(in, field.form, table->encoding);
		value->number += (uint64_t)field.constant;
	}
}
