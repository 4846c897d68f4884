/* Which function of the new build is which of the old: by name, and failing that by code. */
#pragma once

#include "binary/flow_graph.h"
#include "rebase/builds.h"

/* Indexes of whole functions, or of the heads of split ones. */
struct function_pair {
	uint64_t old;
	uint32_t new; /* GRAPH_NONE if there is none */
};

typedef ARRAY(struct function_pair) function_pairs;

/* Fills in each `new`. Several old functions may get the same one, as when clones are merged. */
void functions_pair(function_pairs *pairs, const struct xrefs *const xrefs[BUILDS]);
