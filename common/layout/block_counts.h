/* How often each block of a block map ran, and each way from one to another was taken. */
#pragma once

#include "layout/block_map.h"
#include "resolve/resolved_profile.h"

/* It starts zeroed. */
struct block_counts {
	uint64_t *of_block; /* by index */
	pair_list edges;    /* between the indexes of two blocks of one function; summed */
	struct fit jumps;   /* within functions, and those that end inside a block */
};

void block_counts_init(struct block_counts *counts, const struct block_map *map,
		       const trace_list *traces);
void block_counts_release(struct block_counts *counts);
