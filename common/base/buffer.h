/* Text that is built in memory, for output too hot for printf. A buffer starts zeroed. */
#pragma once

#include "base/memory.h"
#include "base/span.h"

struct buffer {
	char *items;
	size_t count, capacity;
};

/* The format_ functions write at `to`, may scribble on 24 bytes, and return the text's end. */
enum {
	NUMBER_ROOM = 24
};

char *format_decimal(char *to, uint64_t value);

/* Eight hex digits in memory order, made without a loop. */
static inline uint64_t hex_digits(uint32_t value)
{
	uint64_t spread = value;

	spread = (spread | spread << 16) & 0x0000ffff0000ffff;
	spread = (spread | spread << 8) & 0x00ff00ff00ff00ff;
	spread = (spread | spread << 4) & 0x0f0f0f0f0f0f0f0f;
	uint64_t letters = (spread + 0x0606060606060606) >> 4 & 0x0101010101010101;

	return __builtin_bswap64(spread + 0x3030303030303030 + letters * ('a' - '0' - 10));
}

/* Lower case, with no prefix, padded with zeros to `width` digits (1 to 16). */
static inline char *format_hex(char *to, uint64_t value, unsigned width)
{
	unsigned digits = (67 - (unsigned)__builtin_clzll(value | 1)) / 4;

	digits = MAX(digits, width);
	value <<= 64 - 4 * digits;
	uint64_t high = hex_digits((uint32_t)(value >> 32));

	memcpy(to, &high, 8);
	if (digits > 8) {
		uint64_t low = hex_digits((uint32_t)value);

		memcpy(to + 8, &low, 8);
	}
	return to + digits;
}

/* Room for `size` more bytes. buffer_commit() says where the written ones end. */
static inline char *buffer_reserve(struct buffer *buffer, size_t size)
{
	ARRAY_RESERVE(*buffer, size + 1);
	return buffer->items + buffer->count;
}

static inline void buffer_commit(struct buffer *buffer, const char *end)
{
	buffer->count = (size_t)(end - buffer->items);
}

static inline void buffer_put_span(struct buffer *buffer, struct span text)
{
	if (span_empty(text))
		return;
	memcpy(buffer_reserve(buffer, span_length(text)), text.at, span_length(text));
	buffer->count += span_length(text);
}

/* Replaces what it holds. */
static inline void buffer_set(struct buffer *buffer, struct span text)
{
	buffer->count = 0;
	buffer_put_span(buffer, text);
}

static inline void buffer_put(struct buffer *buffer, const char *text)
{
	buffer_put_span(buffer, span_of(text));
}

static inline void buffer_put_char(struct buffer *buffer, char byte)
{
	*ARRAY_PUSH(*buffer) = byte;
}

static inline void buffer_put_decimal(struct buffer *buffer, uint64_t value)
{
	buffer_commit(buffer, format_decimal(buffer_reserve(buffer, NUMBER_ROOM), value));
}

static inline void buffer_put_hex(struct buffer *buffer, uint64_t value, unsigned width)
{
	buffer_commit(buffer, format_hex(buffer_reserve(buffer, NUMBER_ROOM), value, width));
}

/* The low `size` bytes of `value`, for binary formats. */
static inline void buffer_put_little_endian(struct buffer *buffer, uint64_t value, size_t size)
{
	for (; size; size--, value >>= 8)
		buffer_put_char(buffer, (char)value);
}

/* Seven bits to a byte, the lowest first. To protobuf this is a varint. */
static inline void buffer_put_uleb128(struct buffer *buffer, uint64_t value)
{
	for (; value >= 0x80; value >>= 7)
		buffer_put_char(buffer, (char)(value | 0x80));
	buffer_put_char(buffer, (char)value);
}

/* The text so far, as a C string and as a span. */
static inline const char *buffer_string(struct buffer *buffer)
{
	*buffer_reserve(buffer, 0) = '\0';
	return buffer->items;
}

static inline struct span buffer_span(struct buffer *buffer)
{
	const char *text = buffer_string(buffer);

	return (struct span){text, text + buffer->count};
}

void buffer_printf(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2);
void buffer_release(struct buffer *buffer);
