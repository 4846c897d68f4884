#include "rebase/flow_counts.h"

#include "base/search.h"
#include "profile/record.h"

void flow_counts_init(struct flow_counts *counts, const struct flow_graph *graph)
{
	*counts = (struct flow_counts){
		.graph = graph,
		.nodes = xcalloc(graph->nodes.count, sizeof(*counts->nodes)),
		.edges = xcalloc(graph->edges.count, sizeof(*counts->edges)),
		.mispredicts = xcalloc(graph->edges.count, sizeof(*counts->mispredicts)),
	};
}

void flow_counts_release(struct flow_counts *counts)
{
	free(counts->nodes);
	free(counts->edges);
	free(counts->mispredicts);
}

uint64_t flow_counts_in(const struct flow_counts *counts, uint32_t node)
{
	uint64_t sum = 0;

	EACH_EDGE_IN(edge, counts->graph, node)
		sum = count_add(sum, counts->edges[edge]);
	return sum;
}

uint64_t flow_counts_out(const struct flow_counts *counts, uint32_t node)
{
	uint64_t sum = 0;

	EACH_EDGE_OUT(edge, counts->graph, node)
		sum = count_add(sum, counts->edges[edge]);
	return sum;
}

void flow_counts_settle(struct flow_counts *counts)
{
	const struct flow_graph *graph = counts->graph;

	for (uint32_t node = 0; node < graph->nodes.count; node++) {
		uint64_t in = flow_counts_in(counts, node), out = flow_counts_out(counts, node);
		uint32_t onward = node_fall_through(graph, node);

		counts->nodes[node] = MAX(counts->nodes[node], MAX(in, out));
		if (onward != GRAPH_NONE && !flow_is_branch(node_last(graph, node)->flow))
			counts->edges[onward] = counts->nodes[node];
	}
}

static void measure_branch(struct flow_counts *counts, const struct pair *branch)
{
	const struct flow_graph *graph = counts->graph;
	const struct step *from = flow_graph_step_at(graph, branch->from);
	const struct step *to = flow_graph_step_at(graph, branch->to);
	uint32_t found = GRAPH_NONE;

	if (!from || from != node_last(graph, from->node))
		return;
	if (flow_is_call(from->flow)) {
		counts->nodes[from->node] = MAX(counts->nodes[from->node], branch->count);
		return;
	}
	/* Arm SPE also records the branches that were not taken. */
	EACH_EDGE_OUT(edge, graph, from->node)
		if (graph->edges.items[edge].to == (to ? to->node : GRAPH_NONE))
			found = edge;
	if (found == GRAPH_NONE)
		return;
	counts->edges[found] = count_add(counts->edges[found], branch->count);
	counts->mispredicts[found] = count_add(counts->mispredicts[found], branch->mispredicts);
}

/* A range that runs on past a jump or a return is an error of the hardware's. */
static void measure_range(struct flow_counts *counts, const struct pair *range)
{
	const struct flow_graph *graph = counts->graph;
	const struct step *first = flow_graph_step_at(graph, range->from);
	const struct step *last = flow_graph_step_at(graph, range->to);

	if (!first || !last || first > last)
		return;
	for (uint32_t node = first->node; node < last->node; node++)
		if (node_fall_through(graph, node) == GRAPH_NONE)
			return;
	for (uint32_t node = first->node; node < last->node; node++) {
		uint32_t onward = node_fall_through(graph, node);

		counts->nodes[node] = count_add(counts->nodes[node], range->count);
		counts->edges[onward] = count_add(counts->edges[onward], range->count);
	}
	if (last == node_last(graph, last->node))
		counts->nodes[last->node] = count_add(counts->nodes[last->node], range->count);
}

/* What runs after a call, and was not jumped to, has come back from the call. */
static void measure_returns(struct flow_counts *counts)
{
	const struct flow_graph *graph = counts->graph;

	for (uint32_t node = 0; node < graph->nodes.count; node++) {
		uint32_t onward = node_fall_through(graph, node);

		if (onward == GRAPH_NONE || !flow_is_call(node_last(graph, node)->flow))
			continue;
		uint64_t next = counts->nodes[node + 1], in = flow_counts_in(counts, node + 1);
		uint64_t unexplained = next - MIN(next, in);

		counts->edges[onward] +=
			MIN(unexplained, counts->nodes[node] - counts->edges[onward]);
	}
}

static void measure_each(struct flow_counts *counts, const pair_list *pairs,
			 void (*measure)(struct flow_counts *counts, const struct pair *pair))
{
	ARRAY_EACH(part, counts->graph->parts)
		ARRAY_EACH_WITHIN(pair, *pairs, from, (*part)->vaddr, (*part)->size)
			measure(counts, pair);
}

void flow_counts_measure(struct flow_counts *counts, const struct activity *activity)
{
	measure_each(counts, &activity->ranges, measure_range);
	measure_each(counts, &activity->branches, measure_branch);
	measure_returns(counts);
	flow_counts_settle(counts);
}

static void replay_branches(const struct flow_counts *counts, uint32_t node, pair_list *branches)
{
	const struct flow_graph *graph = counts->graph;
	const struct step *last = node_last(graph, node);

	if (last->flow == FLOW_CALL)
		pairs_add(branches, last->vaddr, last->target, counts->nodes[node]);
	EACH_EDGE_OUT(edge, graph, node) {
		const struct graph_edge *own = &graph->edges.items[edge];

		if (own->kind != EDGE_FALL && counts->edges[edge])
			*ARRAY_PUSH(*branches) = (struct pair){
				.from = last->vaddr,
				.to = own->kind == EDGE_CASE ? node_first(graph, own->to)->vaddr
							     : last->target,
				.count = counts->edges[edge],
				.mispredicts = counts->mispredicts[edge]};
	}
}

/* One that has begun and not yet ended. */
struct open_range {
	pair_list *list;
	uint64_t start, count;
};

typedef ARRAY(struct open_range) open_ranges;

static void open_range(open_ranges *open, pair_list *list, uint64_t start, uint64_t count)
{
	if (count)
		*ARRAY_PUSH(*open) = (struct open_range){list, start, count};
}

static void close_ranges(open_ranges *open, uint64_t end, uint64_t count)
{
	while (count && open->count) {
		struct open_range *newest = &open->items[open->count - 1];
		uint64_t closed = MIN(count, newest->count);

		pairs_add(newest->list, newest->start, end, closed);
		count -= closed;
		newest->count -= closed;
		open->count -= !newest->count;
	}
}

void flow_counts_replay(const struct flow_counts *counts, struct activity *activity)
{
	const struct flow_graph *graph = counts->graph;
	open_ranges open = {0};
	uint64_t fallen = 0; /* into this node */

	for (uint32_t node = 0; node < graph->nodes.count; node++) {
		const struct step *last = node_last(graph, node);
		uint32_t onward = node_fall_through(graph, node);
		uint64_t count = counts->nodes[node];

		open_range(&open, &activity->ranges, node_first(graph, node)->vaddr,
			   count - fallen);
		fallen = onward == GRAPH_NONE ? 0 : counts->edges[onward];
		close_ranges(&open, last->vaddr, flow_is_call(last->flow) ? count : count - fallen);
		if (flow_is_call(last->flow))
			open_range(&open, &activity->returns, last->vaddr + last->length, fallen);
		if (count)
			replay_branches(counts, node, &activity->branches);
	}
	ARRAY_RELEASE(open);
}

void activity_release(struct activity *activity)
{
	ARRAY_RELEASE(activity->branches);
	ARRAY_RELEASE(activity->ranges);
	ARRAY_RELEASE(activity->returns);
}
