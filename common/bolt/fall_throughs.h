/* From ranges of straight-line code to the fall-through edges between blocks. */
#pragma once

#include "bolt/edges.h"

/* What ran in one function, or in one part of a split one. */
struct function_heat {
	double bytes;
	bool is_simple; /* as in struct blocks */
};

struct range_summary {
	uint64_t ranges, mismatching, skipped, out_of_range; /* as in struct assessment */
	struct function_heat *functions; /* by function index; the caller frees it */
};

/* Appends the edges, in an order that varies with the threads. */
struct range_summary edges_add_fall_throughs(pair_list *edges, const trace_list *traces,
					     const struct arrival *arrivals,
					     const struct bolt_code *code);
