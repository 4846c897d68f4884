/* Binary search in arrays that are sorted by a 64-bit field. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* How many of `count` keys, which lie `stride` bytes apart, are below `limit`. */
static inline size_t count_below(const uint64_t *first, size_t count, size_t stride, uint64_t limit)
{
	size_t low = 0;

	while (count) {
		size_t half = count / 2;
		const void *key = (const char *)first + (low + half) * stride;

		low += *(const uint64_t *)key < limit ? count - half : 0;
		count = half;
	}
	return low;
}

/* That is also the index of the first item whose field is `limit` or more. */
#define ARRAY_COUNT_BELOW(array, field, limit)                                                     \
	((array).count ? count_below(&(array).items->field, (array).count, sizeof(*(array).items), \
				     limit)                                                        \
		       : 0)

/* Runs through the items whose field is one of the `length` values from `start` on. */
#define ARRAY_EACH_WITHIN(item, array, field, start, length)                                   \
	for (__typeof__(*(array).items) *item =                                                \
		     (array).items ? (array).items + ARRAY_COUNT_BELOW(array, field, start)    \
				   : NULL;                                                     \
	     item && item < (array).items + (array).count && item->field - (start) < (length); \
	     item++)
#define ARRAY_EACH_EQUAL(item, array, field, key) ARRAY_EACH_WITHIN(item, array, field, key, 1)

/* The last item whose field is at most `key`, or NULL. */
#define ARRAY_FLOOR(array, field, key)                                                          \
	({                                                                                      \
		size_t rank = (key) == UINT64_MAX ? (array).count                               \
						  : ARRAY_COUNT_BELOW(array, field, (key) + 1); \
		rank ? (array).items + rank - 1 : NULL;                                         \
	})

/* The last item whose field is `key`, or NULL. */
#define ARRAY_FIND(array, field, key)                                             \
	({                                                                        \
		__typeof__((array).items) found = ARRAY_FLOOR(array, field, key); \
		found && found->field == (key) ? found : NULL;                    \
	})
