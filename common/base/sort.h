/* Radix sort, for arrays too long for qsort. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct sort_key {
	uint64_t key;
	uint64_t item; /* the caller's, usually an index */
};

/* Ascending and stable. The time depends on how many bits of the keys vary. */
void sort_keys(struct sort_key *keys, size_t count);

/* The same for items of `size` bytes, each with its key `key_at` bytes from its start. */
void sort_items(void *items, size_t count, size_t size, size_t key_at, bool descending);

/* The field is a uint64_t, or a double that is not negative, whose bits sort the same way. */
#define ARRAY_SORT_WAY(array, field, descending)                         \
	sort_items((array).items, (array).count, sizeof(*(array).items), \
		   offsetof(__typeof__(*(array).items), field), descending)
#define ARRAY_SORT_BY(array, field) ARRAY_SORT_WAY(array, field, false)
#define ARRAY_SORT_BY_LARGEST(array, field) ARRAY_SORT_WAY(array, field, true)
