#include "rebase/repair.h"

#include "profile/record.h"
#include "rebase/circulation.h"

/* What it costs to change a count by one. */
enum {
	PRICE_UNKNOWN = 1,
	PRICE_UNKNOWN_JUMP = 4, /* the compiler lays out the way that it expects */
	PRICE_KNOWN = 200,	/* times the confidence */
	PRICE_BREAK = 600,	/* to begin or end in the middle of the function */
	PRICE_DEAD_END = 1000,	/* to end in abort(), say, however well the branch to it matches */
};

/* A node is an arc between two vertices. The nodes' arcs come first, then the edges'. */
struct network {
	const struct flow_counts *old;
	const struct matching *matching;
	const struct flow_graph *graph; /* the new one */
	arc_list arcs;
};

static uint32_t top_of(uint32_t node)
{
	return node == GRAPH_NONE ? HUB : 2 * node + 1;
}

static uint32_t bottom_of(uint32_t node)
{
	return 2 * node + 2;
}

static void add_arc(struct network *network, uint32_t from, uint32_t to, uint64_t estimate,
		    uint32_t price)
{
	*ARRAY_PUSH(network->arcs) = (struct arc){.from = from,
						  .to = to,
						  .estimate = estimate,
						  .price_up = price,
						  .price_down = price};
}

static uint32_t known_price(const struct network *network, uint32_t node)
{
	float confidence = network->matching->confidence[node];

	return PRICE_UNKNOWN + (uint32_t)(PRICE_KNOWN * confidence * confidence);
}

static void add_node(struct network *network, uint32_t node)
{
	uint32_t partner = network->matching->partners[NEW][node];

	add_arc(network, top_of(node), bottom_of(node),
		partner == GRAPH_NONE ? 0 : network->old->nodes[partner],
		known_price(network, node));
}

static void add_edge(struct network *network, uint32_t edge)
{
	const struct graph_edge *own = &network->graph->edges.items[edge];
	bool is_sure;
	uint32_t partner = matching_old_edge(network->matching, edge, &is_sure);

	if (partner == GRAPH_NONE)
		add_arc(network, bottom_of(own->from), top_of(own->to), 0,
			own->kind == EDGE_FALL ? PRICE_UNKNOWN : PRICE_UNKNOWN_JUMP);
	else
		add_arc(network, bottom_of(own->from), top_of(own->to),
			network->old->edges[partner],
			known_price(network, own->from) / (is_sure ? 1 : 4));
}

static uint64_t beginning_at(const struct flow_counts *counts, uint32_t node)
{
	return node == GRAPH_NONE ? 0 : counts->nodes[node] - flow_counts_in(counts, node);
}

static bool is_way_out(const struct flow_graph *graph, uint32_t node)
{
	enum flow flow = node_last(graph, node)->flow;

	return !node_has_edges_out(graph, node) &&
	       (flow == FLOW_RETURN || flow == FLOW_INDIRECT_JUMP);
}

/* What ends at a node other than by leaving the function. */
static uint64_t stopping_at(const struct flow_counts *counts, uint32_t node)
{
	if (node == GRAPH_NONE || is_way_out(counts->graph, node))
		return 0;
	return counts->nodes[node] - flow_counts_out(counts, node);
}

/*
 * Sampling, exceptions and longjmp() make flow begin or end in the middle of a function. It may do
 * so again at the old node's partner, but less of it is likelier than more.
 */
static void add_break(struct network *network, uint32_t from, uint32_t to, uint64_t estimate,
		      uint32_t price_up)
{
	add_arc(network, from, to, estimate, price_up);
	network->arcs.items[network->arcs.count - 1].price_down = PRICE_UNKNOWN;
}

static void add_ends(struct network *network, uint32_t node)
{
	const struct flow_counts *old = network->old;
	uint32_t partner = network->matching->partners[NEW][node];
	enum flow flow = node_last(network->graph, node)->flow;

	if (node == network->graph->entry)
		add_arc(network, HUB, top_of(node), beginning_at(old, old->graph->entry),
			PRICE_KNOWN);
	else
		add_break(network, HUB, top_of(node),
			  partner == old->graph->entry ? 0 : beginning_at(old, partner),
			  PRICE_BREAK);
	if (is_way_out(network->graph, node))
		add_arc(network, bottom_of(node), HUB,
			partner == GRAPH_NONE ? 0 : old->nodes[partner], 0);
	else if (!node_has_edges_out(network->graph, node))
		add_break(network, bottom_of(node), HUB, stopping_at(old, partner), PRICE_DEAD_END);
	else if (flow_is_branch(flow))
		add_break(network, bottom_of(node), HUB, stopping_at(old, partner), PRICE_BREAK);
}

static uint64_t mispredicts_of(const struct network *network, uint32_t edge, uint64_t count)
{
	bool is_sure;
	uint32_t partner =
		count ? matching_old_edge(network->matching, edge, &is_sure) : GRAPH_NONE;

	if (partner == GRAPH_NONE || !network->old->mispredicts[partner])
		return 0;
	return count_scale(count, network->old->mispredicts[partner], network->old->edges[partner]);
}

void flow_repair(struct flow_counts *new, const struct flow_counts *old,
		 const struct matching *matching)
{
	struct network network = {.old = old, .matching = matching, .graph = new->graph};
	uint32_t nodes = (uint32_t)network.graph->nodes.count;
	uint32_t edges = (uint32_t)network.graph->edges.count;

	for (uint32_t node = 0; node < nodes; node++)
		add_node(&network, node);
	for (uint32_t edge = 0; edge < edges; edge++)
		add_edge(&network, edge);
	for (uint32_t node = 0; node < nodes; node++)
		add_ends(&network, node);
	circulation_solve(&network.arcs, top_of(nodes));
	for (uint32_t node = 0; node < nodes; node++)
		new->nodes[node] = network.arcs.items[node].flow;
	for (uint32_t edge = 0; edge < edges; edge++) {
		new->edges[edge] = network.arcs.items[nodes + edge].flow;
		new->mispredicts[edge] = mispredicts_of(&network, edge, new->edges[edge]);
	}
	flow_counts_settle(new);
	ARRAY_RELEASE(network.arcs);
}
