/* The fields that perf.data is put together from, and the header of a record. */
#pragma once

#include <linux/perf_event.h>

#include "base/buffer.h"
#include "base/build_id.h"

static inline void put(struct buffer *out, const void *bytes, size_t size)
{
	if (size)
		buffer_put_span(out, (struct span){bytes, (const char *)bytes + size});
}

static inline void put_word(struct buffer *out, uint64_t word)
{
	put(out, &word, sizeof(word));
}

static inline void put_word_if(struct buffer *out, bool wanted, uint64_t word)
{
	if (wanted)
		put_word(out, word);
}

static inline void put_half(struct buffer *out, uint32_t half)
{
	put(out, &half, sizeof(half));
}

static inline void put_pair(struct buffer *out, int32_t first, int32_t second)
{
	put(out, (int32_t[]){first, second}, 8);
}

static inline void put_zeros(struct buffer *out, size_t count)
{
	memset(buffer_reserve(out, count), 0, count);
	out->count += count;
}

static inline size_t padded_size(struct span text)
{
	return span_length(text) / 8 * 8 + 8;
}

static inline void put_padded(struct buffer *out, struct span text)
{
	buffer_put_span(out, text);
	put_zeros(out, padded_size(text) - span_length(text));
}

static inline void put_id(struct buffer *out, const struct build_id *id)
{
	put(out, id->bytes, sizeof(id->bytes));
}

static inline size_t begin_record(struct buffer *out, uint32_t type, uint16_t misc)
{
	put(out, &(struct perf_event_header){.type = type, .misc = misc},
	    sizeof(struct perf_event_header));
	return out->count - sizeof(struct perf_event_header);
}

static inline void end_record(struct buffer *out, size_t start)
{
	uint16_t size = (uint16_t)(out->count - start);

	if (size != out->count - start)
		die("a record is too long");
	memcpy(out->items + start + offsetof(struct perf_event_header, size), &size, sizeof(size));
}
