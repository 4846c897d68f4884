/* Counts between two addresses: the ends of a branch or a range, or of an edge between blocks. */
#pragma once

#include <stdint.h>

#include "base/memory.h"

struct pair {
	uint64_t from, to;
	uint64_t count, mispredicts;
};

typedef ARRAY(struct pair) pair_list;

static inline void pairs_add(pair_list *pairs, uint64_t from, uint64_t to, uint64_t count)
{
	*ARRAY_PUSH(*pairs) = (struct pair){.from = from, .to = to, .count = count};
}

/* Appends it, or adds it to the last if that has the same ends. */
void pairs_append(pair_list *pairs, const struct pair *pair);
/* Sorts the pairs, sums equal ones, and drops those that count nothing. */
void pairs_sum(pair_list *pairs);
/* In a summed list, the first pair from `start`, or NULL. */
const struct pair *pairs_from(const pair_list *pairs, uint64_t start);

#define EACH_PAIR_FROM(each, pairs, start)                          \
	for (const struct pair *each = pairs_from(&(pairs), start); \
	     each && each < (pairs).items + (pairs).count && each->from == (start); each++)
