/* From partners among the nodes to partners among their edges and instructions. */
#include "rebase/matching.h"

enum {
	DRIFT_LIMIT = 24 /* instructions by which one may have moved within its node */
};

/* The edge from `old_node` that leads where the new `edge` does. */
static uint32_t edge_by_target(const struct matching *matching, uint32_t old_node, uint32_t edge)
{
	const struct outline *old = &matching->outlines[OLD];
	uint32_t target = outline_link_of(&matching->outlines[NEW], edge).node;

	if (target != GRAPH_NONE && (target = matching->partners[NEW][target]) == GRAPH_NONE)
		return GRAPH_NONE;
	EACH_EDGE_OUT(old_edge, old->graph, old_node)
		if (outline_link_of(old, old_edge).node == target)
			return old_edge;
	return GRAPH_NONE;
}

static uint32_t edge_by_way(const struct outline *old, uint32_t old_node, uint32_t way)
{
	EACH_EDGE_OUT(old_edge, old->graph, old_node)
		if (outline_link_of(old, old_edge).way == way)
			return old_edge;
	return GRAPH_NONE;
}

static bool forks(const struct flow_graph *graph, uint32_t node)
{
	return flow_is_conditional(node_last(graph, node)->flow) &&
	       node_fall_through(graph, node) != GRAPH_NONE;
}

static uint32_t other_way(const struct flow_graph *graph, uint32_t edge)
{
	return graph->edges.items[edge].kind == EDGE_FALL ? edge + 1 : edge - 1;
}

uint32_t matching_old_edge(const struct matching *matching, uint32_t edge, bool *is_sure)
{
	const struct flow_graph *old = matching->outlines[OLD].graph,
				*new = matching->outlines[NEW].graph;
	uint32_t node = new->edges.items[edge].from, old_node = matching->partners[NEW][node];

	if (old_node == GRAPH_NONE)
		return GRAPH_NONE;
	uint32_t found = edge_by_target(matching, old_node, edge);

	*is_sure = found != GRAPH_NONE;
	if (*is_sure || !forks(new, node) || !forks(old, old_node))
		return found;
	found = edge_by_target(matching, old_node, other_way(new, edge));
	if (found != GRAPH_NONE)
		return other_way(old, found);
	if (node_last(old, old_node)->operation.opcode != node_last(new, node)->operation.opcode)
		return GRAPH_NONE;
	return edge_by_way(&matching->outlines[OLD], old_node,
			   outline_link_of(&matching->outlines[NEW], edge).way);
}

static int step_likeness(const struct step *a, const struct step *b)
{
	if (a->operation.opcode != b->operation.opcode)
		return 0;
	return 4 + 2 * (a->operation.offset == b->operation.offset) +
	       2 * (a->operation.immediate == b->operation.immediate) +
	       (a->operation.registers == b->operation.registers);
}

/* An instruction often stands twice in a node, and then those beside it tell which is which. */
static int likeness(const struct matching *matching, const struct step *old, const struct step *new)
{
	const struct flow_graph *old_graph = matching->outlines[OLD].graph,
				*graph = matching->outlines[NEW].graph;
	int own = step_likeness(old, new), around = 0;

	if (old > node_first(old_graph, old->node) && node_first(graph, new->node) < new)
		around += step_likeness(old - 1, new - 1);
	if (old < node_last(old_graph, old->node) && node_last(graph, new->node) > new)
		around += step_likeness(old + 1, new + 1);
	return own ? 4 * own + around : 0;
}

const struct step *matching_new_step(const struct matching *matching, const struct step *old)
{
	const struct flow_graph *old_graph = matching->outlines[OLD].graph,
				*graph = matching->outlines[NEW].graph;
	uint32_t node = matching->partners[OLD][old->node];

	if (node == GRAPH_NONE)
		return NULL;
	const struct step *old_first = node_first(old_graph, old->node),
			  *first = node_first(graph, node);
	ptrdiff_t old_span = node_last(old_graph, old->node) - old_first,
		  span = node_last(graph, node) - first;
	ptrdiff_t expected = old_span ? (old - old_first) * span / old_span : span, best = expected;
	int most = likeness(matching, old, first + best);

	for (ptrdiff_t drift = 1; drift <= MIN(span, DRIFT_LIMIT); drift++) {
		for (ptrdiff_t at = expected - drift; at <= expected + drift; at += 2 * drift) {
			int found = at >= 0 && at <= span ? likeness(matching, old, first + at) : 0;

			best = found > most ? at : best;
			most = MAX(most, found);
		}
	}
	return first + best;
}
