#include "layout/function_graph.h"

static struct graph_function *mark_as_run(struct function_graph *graph,
					  const struct functions *functions,
					  const struct function *function)
{
	struct graph_function *marked = &graph->functions[function_index(functions, function)];

	marked->has_run = true;
	return marked;
}

static void add_call(struct function_graph *graph, const struct functions *functions,
		     const struct function *caller, const struct function *callee, uint64_t count)
{
	if (caller && callee && caller != callee)
		pairs_add(&graph->calls, function_index(functions, caller),
			  function_index(functions, callee), count);
}

/* A branch with no range counts as one byte. A jump to a function's start is a tail call. */
static void add_trace(struct function_graph *graph, const struct functions *functions,
		      const struct trace *trace)
{
	const struct function *source = function_at(functions, trace->from);
	const struct function *target = function_at(functions, trace->to);

	if (source)
		mark_as_run(graph, functions, source);
	if (!target)
		return;
	bool has_range = trace->to <= trace->end && function_at(functions, trace->end) == target;

	mark_as_run(graph, functions, target)->weight +=
		(double)trace->count * (has_range ? (double)(trace->end - trace->to + 1) : 1);
	if (trace->to == target->vaddr && trace->flow != FLOW_RETURN &&
	    !kind_is_interrupt(trace->kind))
		add_call(graph, functions, source, target, trace->count);
}

/* Only the innermost call is likely to be a frequent one; the outer ones may be made once. */
static void add_stack(struct function_graph *graph, const struct resolved_profile *resolved,
		      const struct trace *trace, frame_list *callers)
{
	const struct functions *functions = binary_functions(resolved->binary);
	const struct function *caller = NULL;

	stacks_get(&resolved->profile->stacks, trace_record(resolved, trace)->stack, callers);
	ARRAY_EACH(frame, *callers)
		if ((caller = function_at(functions, target_vaddr(&resolved->target, frame->module,
								  frame->offset))))
			mark_as_run(graph, functions, caller);
	add_call(graph, functions, caller, function_at(functions, trace->to), trace->count);
}

void function_graph_init(struct function_graph *graph, const struct resolved_profile *resolved,
			 enum record_type type)
{
	const struct functions *functions = binary_functions(resolved->binary);
	frame_list callers = {0};

	graph->count = functions->list.count;
	graph->functions = xcalloc(graph->count, sizeof(*graph->functions));
	for (size_t i = 0; i < graph->count; i++)
		graph->functions[i].size = functions->list.items[i].size;
	ARRAY_EACH(trace, resolved->traces[type]) {
		if (!trace->count)
			continue;
		add_trace(graph, functions, trace);
		if (type == RECORD_STACK)
			add_stack(graph, resolved, trace, &callers);
	}
	ARRAY_RELEASE(callers);
	pairs_sum(&graph->calls);
}

void function_graph_release(struct function_graph *graph)
{
	free(graph->functions);
	ARRAY_RELEASE(graph->calls);
	*graph = (struct function_graph){0};
}
