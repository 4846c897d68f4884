/* Mends most mistakes of the greedy merging, by swapping neighbouring stretches of blocks. */
#include "layout/ext_tsp.h"

#include <string.h>

/* A round takes the cube of the blocks times the edges. */
enum {
	MOST_BLOCKS = 20,
	MOST_ROUNDS = 8,
};

static double score_of(const struct layout_graph *graph, const uint32_t *order)
{
	uint64_t starts[MOST_BLOCKS], at = 0;
	double score = 0;

	for (size_t i = 0; i < graph->blocks.count; at += graph->blocks.items[order[i++]].size)
		starts[order[i]] = at;
	ARRAY_EACH(edge, graph->edges)
		score += jump_score(starts[edge->from] + graph->blocks.items[edge->from].size,
				    starts[edge->to], edge->count);
	return score;
}

/* Keeps the swap of [first, middle) and [middle, end) if it raises `score`. */
static void try_swap(const struct layout_graph *graph, uint32_t *order, double *score, size_t first,
		     size_t middle, size_t end)
{
	size_t size = graph->blocks.count * sizeof(*order);
	uint32_t swapped[MOST_BLOCKS];

	memcpy(swapped, order, size);
	for (size_t i = first; i < end; i++)
		swapped[i] = order[first + (i - first + middle - first) % (end - first)];
	double new_score = score_of(graph, swapped);

	if (new_score > *score) {
		*score = new_score;
		memcpy(order, swapped, size);
	}
}

void ext_tsp_polish(const struct layout_graph *graph, uint32_t *order)
{
	size_t count = graph->blocks.count;

	if (count > MOST_BLOCKS)
		return;
	double score = score_of(graph, order), before = -1;

	for (int round = 0; round < MOST_ROUNDS && score > before; round++) {
		before = score;
		for (size_t first = 1; first < count; first++)
			for (size_t middle = first + 1; middle < count; middle++)
				for (size_t end = middle + 1; end <= count; end++)
					try_swap(graph, order, &score, first, middle, end);
	}
}
