/*
 * check-layout small GRAPHS: the mean and the least share of the best ext-TSP score, in percent,
 * that the layout reaches on random graphs of 3 to 9 blocks, beside trying every order.
 * check-layout SHAPE BLOCKS: lays out one large graph, and prints the share of the weight that
 * falls through, before and after. The shapes are line, switch, ladder and random.
 */
#include <stdio.h>

#include "layout/ext_tsp.h"

static uint64_t dice(uint64_t sides)
{
	static uint64_t state = 1;

	state = state * 6364136223846793005 + 1442695040888963407;
	return (state >> 33) % sides;
}

/* Worked out afresh from the definition. With `reach` 0, only fall-throughs score. */
static double score_of(const struct layout_graph *graph, const uint32_t *order, double reach)
{
	double *starts = xcalloc(graph->blocks.count, sizeof(*starts)), at = 0, score = 0;

	for (size_t i = 0; i < graph->blocks.count;
	     at += (double)graph->blocks.items[order[i++]].size)
		starts[order[i]] = at;
	ARRAY_EACH(edge, graph->edges) {
		double gap = starts[edge->to] - starts[edge->from] -
			     (double)graph->blocks.items[edge->from].size;
		double worth = gap > 0 ? 1 - gap / 1024 : 1 + gap / 680;

		score += (double)edge->count * (gap == 0 ? 10 : reach * MAX(worth, 0));
	}
	free(starts);
	return score;
}

static void swap(uint32_t *a, uint32_t *b)
{
	uint32_t held = *a;

	*a = *b;
	*b = held;
}

static double best_score(const struct layout_graph *graph, uint32_t *order, size_t settled)
{
	double best = settled == graph->blocks.count ? score_of(graph, order, 1) : 0;

	for (size_t i = settled; i < graph->blocks.count; i++) {
		swap(&order[settled], &order[i]);
		double score = best_score(graph, order, settled + 1);

		best = MAX(best, score);
		swap(&order[settled], &order[i]);
	}
	return best;
}

static void add_edges(struct layout_graph *graph, const char *shape, uint64_t from)
{
	uint64_t count = graph->blocks.count, weight = 1 + dice(dice(2) ? 1000 : 30);

	if (!strcmp(shape, "line")) {
		pairs_add(&graph->edges, from, from ? from - 1 : count - 1, 5);
	} else if (!strcmp(shape, "switch")) {
		pairs_add(&graph->edges, 0, from, weight);
		pairs_add(&graph->edges, from, 0, weight);
	} else if (!strcmp(shape, "ladder")) {
		pairs_add(&graph->edges, from, MIN(from + 1, count - 1), weight);
		pairs_add(&graph->edges, from, MIN(from + 2, count - 1), 1 + dice(1000));
	} else {
		pairs_add(&graph->edges, dice(from + 1), MIN(from + 1, count - 1), weight);
		for (uint64_t more = dice(3); more; more--)
			pairs_add(&graph->edges, from, dice(count), 1 + dice(dice(2) ? 1000 : 30));
	}
}

/* Returns its layout, having checked that to be an order of all the blocks with the entry first. */
static uint32_t *make_and_lay_out(struct layout_graph *graph, const char *shape, size_t count)
{
	uint32_t *order = xcalloc(count, sizeof(*order));
	bool *is_placed = xcalloc(count, sizeof(*is_placed));

	graph->blocks.count = graph->edges.count = 0;
	while (graph->blocks.count < count)
		*ARRAY_PUSH(graph->blocks) =
			(struct layout_block){.size = 1 + dice(dice(8) ? 40 : 400), .count = 1};
	for (uint64_t from = 0; from < count; from++)
		add_edges(graph, shape, from);
	pairs_sum(&graph->edges);
	ext_tsp_order(graph, order);
	for (size_t i = 0; i < count; is_placed[order[i++]] = true)
		if (order[0] || order[i] >= count || is_placed[order[i]])
			die("that is no order");
	free(is_placed);
	return order;
}

static void check_small(struct layout_graph *graph, size_t graphs)
{
	double sum = 0, least = 100;

	for (size_t i = 0; i < graphs; i++) {
		uint32_t *order = make_and_lay_out(graph, "random", 3 + dice(7));
		double ours = score_of(graph, order, 1),
		       share = 100 * ours / best_score(graph, order, 1);

		sum += share;
		least = MIN(least, share);
		free(order);
	}
	printf("%.2f %.2f\n", sum / (double)graphs, least);
}

static void check_large(struct layout_graph *graph, const char *shape, size_t count)
{
	uint32_t *order = make_and_lay_out(graph, shape, count);
	double after = score_of(graph, order, 0), total = 0;

	for (uint32_t i = 0; i < count; i++)
		order[i] = i;
	ARRAY_EACH(edge, graph->edges)
		total += (double)edge->count;
	printf("%.2f %.2f\n", 10 * score_of(graph, order, 0) / total, 10 * after / total);
	free(order);
}

int main(int argc, char **argv)
{
	static struct layout_graph graph;
	uint64_t count;

	if (argc != 3 || !span_to_decimal(span_of(argv[2]), &count) || !count)
		die_usage("give small or a shape, and a number");
	if (!strcmp(argv[1], "small"))
		check_small(&graph, count);
	else
		check_large(&graph, argv[1], count);
	return 0;
}
