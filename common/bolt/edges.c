#include "bolt/edges.h"

#include "base/parallel.h"
#include "binary/symbol_name.h"
#include "bolt/names.h"

enum {
	TRACES_PER_TASK = 8192
};

struct arriving {
	const trace_list *traces;
	const struct bolt_code *code;
	struct map declared_returns; /* one declaration holds for every trace from that address */
	struct arrival *arrivals;
};

/* To BOLT, a return from code in no function is just a branch from outside. */
static bool is_return(const struct arriving *job, const struct trace *trace)
{
	if (!kind_has_branch(trace->kind))
		return trace->kind == KIND_RETURNED;
	return (trace->flow == FLOW_RETURN && bolt_function_at(job->code, trace->from)) ||
	       (job->declared_returns.count && map_find(&job->declared_returns, trace->from));
}

static void find_some(void *context, size_t first, size_t end, unsigned thread)
{
	const struct arriving *job = context;
	const struct trace *traces = job->traces->items;

	(void)thread;
	for (size_t i = first; i < end; i++)
		job->arrivals[i] = (struct arrival){bolt_function_number(job->code, traces[i].to),
						    is_return(job, &traces[i])};
}

struct arrival *arrivals_find(const trace_list *traces, const struct bolt_code *code)
{
	struct arriving job = {.traces = traces, .code = code};

	binary_xrefs(code->binary);
	job.arrivals = xcalloc(traces->count, sizeof(*job.arrivals));
	ARRAY_EACH(trace, *traces)
		if (trace->kind == KIND_DECLARED_RET)
			map_insert(&job.declared_returns, trace->from);
	parallel_ranges(traces->count, TRACES_PER_TASK, find_some, &job);
	map_release(&job.declared_returns);
	return job.arrivals;
}

/* As DataAggregator::doBranch(). */
void edges_add_branches(pair_list *edges, const trace_list *traces, const struct arrival *arrivals,
			const struct bolt_code *code)
{
	struct pair edge = {.from = BOLT_LOCATION_UNKNOWN};
	uint64_t located = OUTSIDE;

	ARRAY_RESERVE(*edges, traces->count);
	ARRAY_EACH(trace, *traces) {
		const struct arrival *arrival = &arrivals[trace - traces->items];

		if (!kind_has_branch(trace->kind) || arrival->is_return)
			continue;
		if (trace->from != located)
			edge.from = bolt_location_at(code, trace->from, true);
		located = trace->from;
		edge.to = bolt_location_in(code, arrival->function, trace->to, false);
		edge.count = trace->count;
		edge.mispredicts = trace->mispredicts;
		if (edge.from != BOLT_LOCATION_UNKNOWN || edge.to != BOLT_LOCATION_UNKNOWN)
			pairs_append(edges, &edge);
	}
}

/* Tail calls count. A jump to a cold part does not, or the linker would put it among the hot. */
void edges_keep_calls(pair_list *edges, const struct functions *functions)
{
	ARRAY_EACH(edge, *edges) {
		bool is_call =
			!bolt_location_offset(edge->to) &&
			bolt_location_function(edge->from) != bolt_location_function(edge->to);
		const char *callee = is_call ? linker_name_at(functions, edge->to) : NULL;

		if (!callee || symbol_is_fragment(callee) || !linker_name_at(functions, edge->from))
			edge->count = 0;
		edge->from -= bolt_location_offset(edge->from);
		edge->mispredicts = 0;
	}
}
