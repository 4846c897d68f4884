#include "rebase/outline.h"

#include "rebase/features.h"

enum {
	HOPS_LIMIT = 8 /* jumps to jumps, which may go round in a circle */
};

static bool does_work(const struct flow_graph *graph, uint32_t node)
{
	EACH_STEP(step, graph, node)
		if (step_does_work(graph, step))
			return true;
	return false;
}

static uint32_t landing_of(const struct flow_graph *graph, uint32_t node)
{
	for (int hops = 0; hops < HOPS_LIMIT; hops++) {
		if (does_work(graph, node))
			return node;
		if (!node_has_edges_out(graph, node))
			break;
		node = graph->edges.items[graph->nodes.items[node].out_first].to;
	}
	return GRAPH_NONE;
}

struct link outline_link_of(const struct outline *outline, uint32_t edge)
{
	const struct graph_edge *own = &outline->graph->edges.items[edge];
	const struct step *last = node_last(outline->graph, own->from);
	struct link link = {.node = own->to == GRAPH_NONE ? GRAPH_NONE : outline->landings[own->to],
			    .way = WAY_ALWAYS};

	if (own->kind == EDGE_CASE)
		link.way = WAY_CASE + own->number;
	else if (flow_is_conditional(last->flow))
		link.way = (own->kind == EDGE_TAKEN) != last->operation.is_negated ? WAY_IF_TRUE
										   : WAY_IF_FALSE;
	return link;
}

static void list_links(struct outline *outline, enum direction direction)
{
	const struct flow_graph *graph = outline->graph;
	struct sort_key *order = xcalloc(graph->edges.count, sizeof(*order));
	uint32_t *starts = xcalloc(graph->nodes.count + 1, sizeof(*starts));
	struct link *links = xcalloc(graph->edges.count, sizeof(*links));
	size_t count = 0;

	for (uint32_t edge = 0; edge < graph->edges.count; edge++) {
		uint32_t from = graph->edges.items[edge].from;
		uint32_t to = outline_link_of(outline, edge).node;

		if (outline_has(outline, from) && to != GRAPH_NONE)
			order[count++] = (struct sort_key){direction == FORWARDS ? from : to, edge};
	}
	sort_keys(order, count);
	for (size_t i = 0; i < count; i++) {
		links[i] = outline_link_of(outline, (uint32_t)order[i].item);
		if (direction == BACKWARDS)
			links[i].node = graph->edges.items[order[i].item].from;
		starts[order[i].key + 1]++;
	}
	for (size_t node = 0; node < graph->nodes.count; node++)
		starts[node + 1] += starts[node];
	outline->links[direction] = links;
	outline->starts[direction] = starts;
	free(order);
}

void outline_init(struct outline *outline, const struct flow_graph *graph)
{
	*outline = (struct outline){
		.graph = graph,
		.landings = xcalloc(graph->nodes.count, sizeof(*outline->landings))};
	for (uint32_t node = 0; node < graph->nodes.count; node++)
		outline->landings[node] = landing_of(graph, node);
	list_links(outline, FORWARDS);
	list_links(outline, BACKWARDS);
}

void outline_release(struct outline *outline)
{
	free(outline->landings);
	for (enum direction direction = 0; direction < DIRECTIONS; direction++) {
		free(outline->links[direction]);
		free(outline->starts[direction]);
	}
}
