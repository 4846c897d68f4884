/* Which nodes, edges and instructions of a changed function are those of its old version. */
#pragma once

#include "rebase/builds.h"
#include "rebase/outline.h"

struct matching {
	struct outline outlines[BUILDS];
	uint32_t *partners[BUILDS]; /* by node: its own in the other build, or GRAPH_NONE */
	float *confidence;	    /* by new node, from 0 to 1 */
};

void matching_find(struct matching *matching, const struct flow_graph graphs[BUILDS]);
void matching_release(struct matching *matching);

/* The old edge that a new one stands for, or GRAPH_NONE. It is `sure` if both ends are partners. */
uint32_t matching_old_edge(const struct matching *matching, uint32_t edge, bool *is_sure);
/* The new instruction that is most like an old one, in its node's partner. Or NULL. */
const struct step *matching_new_step(const struct matching *matching, const struct step *old);
