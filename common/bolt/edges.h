/* Counts between two places: what the lines of fdata say. */
#pragma once

#include "bolt/traces.h"

struct edge {
	uint64_t from, to;
	uint64_t count, mispredicts;
};

typedef ARRAY(struct edge) edge_list;

/* Appends the taken branches but for returns, which BOLT does not want. */
void edges_add_branches(edge_list *edges, const struct traces *traces, const struct code *code);
/* Sorts the edges, sums equal ones and drops those that count nothing. */
void edges_sum(edge_list *edges);
