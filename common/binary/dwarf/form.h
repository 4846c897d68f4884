/* DWARF's forms: the ways in which one value can be encoded. */
#pragma once

#include <dwarf.h>

#include "base/cursor.h"

/* What the sizes of some forms depend on. A unit's header gives it. */
struct encoding {
	uint8_t version, address_size, offset_size;
};

/* A number may be a constant, an address, an offset or an index: the form says which. */
struct form_value {
	uint64_t form, number;
	const char *text; /* of DW_FORM_string */
};

enum {
	SIZE_VARIES = -1
};

/* In bytes. An unknown form counts as one whose size varies. */
int form_size(uint64_t form, struct encoding encoding);
/* An unknown form fails the cursor. Blocks are passed over. */
struct form_value form_read(struct cursor *in, uint64_t form, struct encoding encoding);

/* A number of `size` bytes, or 0 if that is over 8. A load and a mask save a call of memcpy. */
static inline uint64_t take_fixed(struct cursor *in, unsigned size)
{
	if (!size || size > sizeof(uint64_t)) {
		cursor_take(in, size);
		return 0;
	}
	if (cursor_left(in) < sizeof(uint64_t))
		return cursor_unsigned(in, size);
	in->rest.at += size;
	return word_at(in->rest.at - size) & UINT64_MAX >> (64 - 8 * size);
}

/* A section from `offset` on. It has failed if that is past the end. */
static inline struct cursor cursor_from(struct span section, uint64_t offset)
{
	struct cursor in = {.rest = section};

	cursor_take(&in, offset);
	return in;
}

/* Takes the length that starts a unit or a table, and returns what it covers. */
struct cursor take_counted_bytes(struct cursor *in, struct encoding *encoding);
