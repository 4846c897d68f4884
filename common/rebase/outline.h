/*
 * A flow graph with its layout taken out: padding and jumps are skipped, and the two ways out of a
 * condition are known by its outcome, not by which is taken.
 */
#pragma once

#include "binary/flow_graph.h"

/* When a link is followed. Case N of a switch is WAY_CASE + N. */
enum way {
	WAY_ALWAYS,
	WAY_IF_TRUE,
	WAY_IF_FALSE,
	WAY_CASE,
};

enum direction {
	FORWARDS,
	BACKWARDS,
	DIRECTIONS,
};

struct link {
	uint32_t node; /* at its other end */
	uint32_t way;
};

struct links {
	const struct link *items;
	size_t count;
};

struct outline {
	const struct flow_graph *graph;
	/* By node: the first from there on that does work. GRAPH_NONE if there is none. */
	uint32_t *landings;
	struct link *links[DIRECTIONS];
	uint32_t *starts[DIRECTIONS]; /* by node, in `links` */
};

void outline_init(struct outline *outline, const struct flow_graph *graph);
void outline_release(struct outline *outline);

/* Where an edge leads in the outline, and when. */
struct link outline_link_of(const struct outline *outline, uint32_t edge);

static inline bool outline_has(const struct outline *outline, uint32_t node)
{
	return node < outline->graph->nodes.count && outline->landings[node] == node;
}

static inline struct links outline_links(const struct outline *outline, uint32_t node,
					 enum direction direction)
{
	const uint32_t *start = &outline->starts[direction][node];

	return (struct links){outline->links[direction] + start[0], start[1] - start[0]};
}
