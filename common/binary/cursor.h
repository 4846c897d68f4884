/* Reads little-endian and LEB128 numbers. A read past the end gives 0 and sets `failed`. */
#pragma once

#include "base/span.h"

struct cursor {
	const uint8_t *at, *end;
	bool failed;
};

static inline struct cursor cursor_of(struct span bytes)
{
	return (struct cursor){(const uint8_t *)bytes.at, (const uint8_t *)bytes.end};
}

static inline size_t cursor_left(const struct cursor *in)
{
	return (size_t)(in->end - in->at);
}

/* The next `size` bytes, as a cursor of their own. */
static inline struct cursor cursor_take(struct cursor *in, uint64_t size)
{
	const uint8_t *start = in->at;

	if (size > cursor_left(in)) {
		*in = (struct cursor){in->end, in->end, true};
		return *in;
	}
	in->at += size;
	return (struct cursor){start, in->at, in->failed};
}

/* `size` is 1 to 8. */
static inline uint64_t cursor_unsigned(struct cursor *in, unsigned size)
{
	struct cursor bytes = cursor_take(in, size);
	uint64_t value = 0;

	if (!bytes.failed)
		memcpy(&value, bytes.at, size);
	return value;
}

static inline int64_t sign_extend(uint64_t value, unsigned bits)
{
	return (int64_t)(value << (64 - bits)) >> (64 - bits);
}

static inline int64_t cursor_signed(struct cursor *in, unsigned size)
{
	return sign_extend(cursor_unsigned(in, size), 8 * size);
}

static inline uint64_t cursor_leb128(struct cursor *in, bool is_signed)
{
	uint64_t value = 0;

	for (unsigned bits = 7; bits <= 70; bits += 7) {
		uint64_t byte = cursor_unsigned(in, 1);

		value |= (byte & 0x7f) << (bits - 7);
		if (byte < 0x80)
			return is_signed && bits < 64 ? (uint64_t)sign_extend(value, bits) : value;
	}
	in->failed = true;
	return 0;
}

static inline uint64_t cursor_uleb128(struct cursor *in)
{
	return cursor_leb128(in, false);
}

static inline int64_t cursor_sleb128(struct cursor *in)
{
	return (int64_t)cursor_leb128(in, true);
}

/* A string that ends with a NUL; "" on failure. */
static inline const char *cursor_string(struct cursor *in)
{
	const char *text = (const char *)in->at;

	return cursor_take(in, strnlen(text, cursor_left(in)) + 1).failed ? "" : text;
}
