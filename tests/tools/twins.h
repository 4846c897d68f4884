/* For the programs that hold vector code to its portable twin. Usage: PROGRAM SEED ROUNDS */
#pragma once

#include <inttypes.h>
#include <stdio.h>

#include "base/vector.h"
#include "recording/event.h"

enum {
	NO_VECTORS = 77 /* an exit status */
};

/* Returns how many things the vector code dealt with. Dies if the twin differs. */
static uint64_t compare_once(void);

static uint64_t state;

static inline uint64_t random_bits(void)
{
	state = state * 6364136223846793005 + 1442695040888963407;
	return state ^ state >> 29;
}

static inline uint64_t below(uint64_t limit)
{
	return (random_bits() >> 16) % limit;
}

static inline bool entries_are_equal(const struct branch_entry *a, const struct branch_entry *b)
{
	return a->from == b->from && a->to == b->to && a->kind == b->kind &&
	       a->mispredicted == b->mispredicted && a->wrong_path == b->wrong_path;
}

/* Changes up to two bytes after `start`, often to one of the `likely`, and may cut off the end. */
static inline void damage(struct buffer *line, size_t start, struct span likely)
{
	for (uint64_t hits = below(3); hits--;) {
		/* The byte after `likely` is its NUL. */
		char byte = (char)(below(2) ? likely.at[below(span_length(likely) + 1)]
					    : (char)below(256));

		line->items[start + below(line->count - start)] = byte;
	}
	line->count -= below(2) ? below(MIN(line->count - start, 40)) : 0;
}

int main(int argc, char **argv)
{
	uint64_t total = 0;

	if (argc != 3)
		die_usage("expected SEED ROUNDS");
	if (!VECTORS_ARE_USABLE)
		return NO_VECTORS;
	state = strtoull(argv[1], NULL, 10);
	for (uint64_t rounds = strtoull(argv[2], NULL, 10); rounds--;)
		total += compare_once();
	printf("%" PRIu64 "\n", total);
	return 0;
}
