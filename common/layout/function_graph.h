/* A binary's functions, with how much each ran and called the others. */
#pragma once

#include "resolve/resolved_profile.h"

struct graph_function {
	double weight; /* bytes executed, or samples */
	uint64_t size;
	bool has_run;
};

/* It starts zeroed. */
struct function_graph {
	struct graph_function *functions; /* by index in the binary's */
	size_t count;
	pair_list calls; /* between such indexes; summed */
};

/* From the records of one type. Plain samples and loads show no calls. */
void function_graph_init(struct function_graph *graph, const struct resolved_profile *resolved,
			 enum record_type type);
void function_graph_release(struct function_graph *graph);
