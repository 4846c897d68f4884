/* A table of .debug_abbrev. Each DIE starts with the code of the abbreviation that describes it. */
#pragma once

#include "base/memory.h"
#include "base/search.h"
#include "binary/dwarf/form.h"

/* The attributes that we use. One of DWARF 5 and its GNU forerunner count as one. */
enum die_attribute {
	DIE_OTHER,
	DIE_ABSTRACT_ORIGIN,
	DIE_ADDR_BASE,
	DIE_CALL_FILE,
	DIE_CALL_LINE,
	DIE_COMP_DIR,
	DIE_DECL_LINE,
	DIE_DISCRIMINATOR,
	DIE_DWO_ID,
	DIE_DWO_NAME,
	DIE_HIGH_PC,
	DIE_LANGUAGE,
	DIE_LINKAGE_NAME,
	DIE_LOW_PC,
	DIE_NAME,
	DIE_PRODUCER,
	DIE_RANGES,
	DIE_RANGES_BASE,
	DIE_RNGLISTS_BASE,
	DIE_SIBLING,
	DIE_SPECIFICATION,
	DIE_STMT_LIST,
	DIE_STR_OFFSETS_BASE,
	DIE_ATTRIBUTES,
};

/* A value that has to be looked at: one that we use, or one whose size varies. */
struct die_field {
	int64_t constant; /* with DW_FORM_implicit_const, the value is here and not in the DIE */
	uint32_t gap;	  /* the bytes of other values before it */
	uint16_t form;
	uint8_t attribute; /* enum die_attribute */
	int8_t size;	   /* as form_size() */
};

struct abbreviation {
	uint64_t code;
	uint32_t first_field, field_count;
	uint32_t gap;	     /* after the last field */
	uint32_t attributes; /* a bit for each enum die_attribute */
	int32_t size;	     /* of a DIE after its code, or SIZE_VARIES */
	uint16_t tag;
	bool has_children;
};

/* It starts zeroed. */
struct abbreviations {
	ARRAY(struct abbreviation) list; /* by code */
	ARRAY(struct die_field) fields;
	struct encoding encoding;
};

/* Stops at any damage, which then shows in the DIEs whose codes are missing. */
void abbreviations_read(struct abbreviations *table, struct span section, uint64_t offset,
			struct encoding encoding);
void abbreviations_release(struct abbreviations *table);

/* NULL if there is none. Compilers number them 1, 2, 3, which saves the search. */
static inline const struct abbreviation *abbreviations_find(const struct abbreviations *table,
							    uint64_t code)
{
	if (code - 1 < table->list.count && table->list.items[code - 1].code == code)
		return &table->list.items[code - 1];
	return ARRAY_FIND(table->list, code, code);
}

/* Takes a DIE's values, and sets those that it has. */
void abbreviations_take_values(const struct abbreviations *table,
			       const struct abbreviation *abbreviation, struct cursor *in,
			       struct form_value values[DIE_ATTRIBUTES]);
