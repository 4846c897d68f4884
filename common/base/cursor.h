/* Reads binary data: whole fields from the front of a span, or numbers through a cursor. */
#pragma once

#include "base/span.h"

/* Like the other bytes_ functions, consumes the front of `bytes`, or fails if it is too short. */
static inline bool bytes_split(struct span *bytes, uint64_t count, size_t size, struct span *front)
{
	uint64_t length;

	if (__builtin_mul_overflow(count, size, &length) || length > span_length(*bytes))
		return false;
	*front = (struct span){bytes->at, bytes->at + length};
	bytes->at = front->end;
	return true;
}

static inline bool bytes_skip(struct span *bytes, uint64_t count, size_t size)
{
	struct span skipped;

	return bytes_split(bytes, count, size, &skipped);
}

static inline bool bytes_take(struct span *bytes, void *to, size_t size)
{
	if (size > span_length(*bytes))
		return false;
	memcpy(to, bytes->at, size);
	bytes->at += size;
	return true;
}

#define BYTES_TAKE(bytes, object) bytes_take(bytes, object, sizeof(*(object)))
#define ARRAY_BYTES(array) \
	((struct span){(const char *)(array).items, (const char *)((array).items + (array).count)})
#define BYTES_OF(object) ((struct span){(const char *)(object), (const char *)((object) + 1)})

/* It need not be aligned. */
static inline uint64_t word_at(const char *at)
{
	uint64_t word;

	memcpy(&word, at, sizeof(word));
	return word;
}

/* Numbers are little-endian or LEB128. A read past the end gives 0 and sets `failed`. */
struct cursor {
	struct span rest;
	bool failed;
};

static inline struct cursor cursor_of(const void *bytes, size_t size)
{
	return (struct cursor){.rest = {bytes, (const char *)bytes + size}};
}

static inline size_t cursor_left(const struct cursor *in)
{
	return span_length(in->rest);
}

/* The next `size` bytes, as a cursor of their own. */
static inline struct cursor cursor_take(struct cursor *in, uint64_t size)
{
	struct cursor front = *in;

	if (!bytes_split(&in->rest, 1, size, &front.rest))
		front = *in = (struct cursor){.rest = {in->rest.end, in->rest.end}, .failed = true};
	return front;
}

/* `size` is 1 to 8. */
static inline uint64_t cursor_unsigned(struct cursor *in, unsigned size)
{
	struct cursor bytes = cursor_take(in, size);
	uint64_t value = 0;

	if (!bytes.failed)
		memcpy(&value, bytes.rest.at, size);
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
	const char *text = in->rest.at;

	return cursor_take(in, strnlen(text, cursor_left(in)) + 1).failed ? "" : text;
}
