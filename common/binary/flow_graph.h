/*
 * The control flow of a whole function, with all its fragments. Unlike a block of BOLT's, a node
 * ends at every branch and every call, so all its instructions run equally often.
 */
#pragma once

#include "binary/xrefs.h"

#define GRAPH_NONE UINT32_MAX

struct step {
	uint64_t vaddr;
	uint64_t target; /* of a direct branch */
	struct operation operation;
	uint32_t node;
	uint8_t length;
	uint8_t flow; /* enum flow */
};

enum edge_kind {
	EDGE_FALL, /* to the next node, perhaps after a call */
	EDGE_TAKEN,
	EDGE_CASE, /* of an indirect jump */
};

struct graph_edge {
	uint32_t from, to; /* `to` is GRAPH_NONE for a jump to another function */
	uint32_t number;   /* of a case: the first entry of the table that leads here */
	uint8_t kind;	   /* enum edge_kind */
};

struct graph_node {
	uint32_t first, last;	     /* its steps */
	uint32_t out_first, out_end; /* in `edges`; one that falls through comes first */
	uint32_t in_first, in_end;   /* in `edges_in` */
};

/* It starts zeroed, and can be used again for another function. */
struct flow_graph {
	const struct xrefs *xrefs;
	ARRAY(const struct function *) parts; /* these three are in address order */
	ARRAY(struct step) steps;
	ARRAY(struct graph_node) nodes;
	ARRAY(struct graph_edge) edges;
	ARRAY(uint32_t) edges_in; /* indexes in `edges` */
	uint32_t entry;		  /* a node; GRAPH_NONE if no code could be decoded there */
};

/* `function` is the index of a whole function, or of the head of a split one. */
void flow_graph_build(struct flow_graph *graph, const struct xrefs *xrefs, size_t function);
void flow_graph_release(struct flow_graph *graph);

/* The instruction that starts at `vaddr`, or NULL. */
const struct step *flow_graph_step_at(const struct flow_graph *graph, uint64_t vaddr);

/* A direct branch other than a call. */
static inline bool step_has_jump_target(const struct step *step)
{
	return step->target && step->flow != FLOW_CALL;
}

static inline const struct step *node_first(const struct flow_graph *graph, uint32_t node)
{
	return &graph->steps.items[graph->nodes.items[node].first];
}

static inline const struct step *node_last(const struct flow_graph *graph, uint32_t node)
{
	return &graph->steps.items[graph->nodes.items[node].last];
}

static inline bool node_has_edges_out(const struct flow_graph *graph, uint32_t node)
{
	return graph->nodes.items[node].out_first < graph->nodes.items[node].out_end;
}

/* The index of the edge that leads on to the next node, or GRAPH_NONE. */
static inline uint32_t node_fall_through(const struct flow_graph *graph, uint32_t node)
{
	uint32_t first = graph->nodes.items[node].out_first;

	return node_has_edges_out(graph, node) && graph->edges.items[first].kind == EDGE_FALL
		       ? first
		       : GRAPH_NONE;
}

/* These run through the indexes of a node's edges, and of its steps. */
#define EACH_EDGE_OUT(edge, graph, node)                           \
	for (uint32_t edge = (graph)->nodes.items[node].out_first; \
	     edge < (graph)->nodes.items[node].out_end; edge++)
#define EACH_EDGE_IN(edge, graph, node)                                      \
	for (uint32_t place = (graph)->nodes.items[node].in_first, edge = 0; \
	     place < (graph)->nodes.items[node].in_end &&                    \
	     (edge = (graph)->edges_in.items[place], true);                  \
	     place++)
#define EACH_STEP(step, graph, node)                                                            \
	for (const struct step *step = node_first(graph, node); step <= node_last(graph, node); \
	     step++)
