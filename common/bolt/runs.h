/* From runs of straight-line code to the fall-through edges between blocks. */
#pragma once

#include "bolt/edges.h"

/* What ran in one function, or in one part of a split one. */
struct function_runs {
	double bytes;
	bool movable; /* as in struct blocks */
};

struct run_summary {
	uint64_t runs, mismatching, out_of_range; /* as in struct assessment */
	struct function_runs *functions;	  /* by function index; the caller frees it */
};

/* Appends the edges, in an order that varies with the threads. */
struct run_summary edges_add_fall_throughs(edge_list *edges, const struct traces *traces,
					   const struct code *code);
