/*
 * Block order by the ext-TSP score of Newell and Pupyrev: a jump earns most if it becomes a
 * fall-through, and a little if it is short. The weights and reaches are Propeller's.
 */
#pragma once

#include "resolve/pairs.h"

enum {
	FALL_THROUGH_WORTH = 10,
	FORWARD_REACH = 1024, /* bytes */
	BACKWARD_REACH = 680,
};

static inline double jump_score(uint64_t source_end, uint64_t target, uint64_t count)
{
	if (target == source_end)
		return FALL_THROUGH_WORTH * (double)count;
	double share = target > source_end ? (double)(target - source_end) / FORWARD_REACH
					   : (double)(source_end - target) / BACKWARD_REACH;

	return share < 1 ? (double)count * (1 - share) : 0;
}

struct layout_block {
	uint64_t size, count;
};

/* Block 0 is the entry. The edges are between indexes. */
struct layout_graph {
	ARRAY(struct layout_block) blocks;
	pair_list edges;
};

/* Fills `order` with every index once. The entry stays first. */
void ext_tsp_order(const struct layout_graph *graph, uint32_t *order);
/* Its last step, which improves the order of a small graph where it can. */
void ext_tsp_polish(const struct layout_graph *graph, uint32_t *order);
