/*
 * DWARF's entries. What cannot be read is an error, and never taken for absent. libdw cannot serve
 * here: its handles are for one thread, and it decodes an entry anew for each attribute.
 */
#pragma once

#include "binary/dwarf/units.h"

struct die {
	const struct dwarf_unit *unit;
	const char *at; /* where it starts, which tells it from all others */
	const struct abbreviation *abbreviation;
	struct form_value values[DIE_ATTRIBUTES]; /* only those that it has are set */
};

noreturn void dwarf_fail(const struct dwarf_file *dwarf, const char *section, const char *cause);

void die_read(struct die *die, const struct dwarf_unit *unit, const char *at);

static inline void die_read_root(struct die *die, const struct dwarf_unit *unit)
{
	die_read(die, unit, unit->dies.at);
}

static inline bool die_has(const struct die *die, enum die_attribute attribute)
{
	return die->abbreviation->attributes >> attribute & 1;
}

/* These three give 0 or NULL for an attribute that it lacks. */
static inline uint64_t die_number(const struct die *die, enum die_attribute attribute)
{
	return die_has(die, attribute) ? die->values[attribute].number : 0;
}

uint64_t die_address(const struct die *die, enum die_attribute attribute);
const char *die_string(const struct die *die, enum die_attribute attribute);

/* Whether a value is an address, or else a constant. */
bool form_is_address(uint64_t form);
/* An item of the table of addresses or offsets that starts at `base`. */
uint64_t unit_table_item(const struct dwarf_unit *unit, enum dwarf_section section, uint64_t base,
			 uint64_t index);

static inline uint64_t unit_address(const struct dwarf_unit *unit, uint64_t index)
{
	return unit_table_item(unit, SECTION_ADDR, unit->addr_base, index);
}

/* Reads its abstract origin or its declaration into `next`, which may be `die`. False if none. */
bool die_follow(const struct die *die, struct die *next);

/* Returns what the entry's children get as `outer`. */
typedef ptrdiff_t die_visitor(void *context, const struct die *die, ptrdiff_t outer);

/* A set of tags has TAGS_OF() each. Those that we look for are all below 64. */
#define TAGS_OF(tag) (UINT64_C(1) << (tag))

/* Visits a unit's entries that have one of the tags, parents first. Others hand `outer` on. */
void die_walk(const struct dwarf_unit *unit, uint64_t tags, die_visitor *visit, void *context,
	      ptrdiff_t outer);
