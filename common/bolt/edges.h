/* From a resolved profile's traces to pairs of locations: what the lines of fdata say. */
#pragma once

#include "bolt/code.h"
#include "resolve/resolved_profile.h"

/* Where a trace's branch arrives, and how. */
struct arrival {
	uint32_t function; /* bolt_function_number() of its `to` */
	bool is_return;
};

/* One for each trace. The caller frees them. */
struct arrival *arrivals_find(const trace_list *traces, const struct bolt_code *code);

/* Appends the taken branches but for returns, which BOLT does not want. */
void edges_add_branches(pair_list *edges, const trace_list *traces, const struct arrival *arrivals,
			const struct bolt_code *code);
/* Leaves only calls between functions that the linker can place, from each caller's start. */
void edges_keep_calls(pair_list *edges, const struct functions *functions);

/* Guesses the range after each branch that has none, as DataAggregator::imputeFallThroughs(). */
void impute_ranges(struct resolved_profile *resolved);
