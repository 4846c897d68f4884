/* Radix sort, for arrays too long for qsort. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct sort_key {
	uint64_t key;
	uint64_t item; /* the caller's, usually an index */
};

/* Ascending and stable. The time depends on how many bits of the keys vary. */
void sort_keys(struct sort_key *keys, size_t count);
