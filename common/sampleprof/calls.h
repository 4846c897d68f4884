/* Calling contexts: lists of calls, and the nodes that they lead to in a sample tree. */
#pragma once

#include "sampleprof/function_samples.h"

/* A call that `function` makes; with no function, the call at the address in `location`. */
struct call {
	const struct source_function *function;
	uint64_t location;
};

typedef ARRAY(struct call) call_list; /* outermost first */

void calls_append(call_list *calls, const call_list *more);
/* Appends the calls through which an instance was inlined. */
void calls_add_inliners(call_list *calls, const struct inline_instance *instance);
/* As compressRecursionContext() and trimContext(): cuts repeats, and keeps `max_depth` calls. */
void calls_shorten(call_list *calls, uint64_t max_depth);
/* Replaces what `whole` holds with the shortened context of an instance under some callers. */
void calls_of_context(call_list *whole, const call_list *callers,
		      const struct inline_instance *instance, uint64_t max_depth);

/* Finds the nodes of many instances under one list of callers. Set its first two members. */
struct context_finder {
	struct sample_tree *tree;
	uint64_t max_depth;

	call_list callers, whole;
	ARRAY(struct function_samples *) path;	/* from the top down to the last that was found */
	ARRAY(struct function_samples *) nodes; /* by the numbers of the instances; or NULL */
	ARRAY(size_t) found; /* the numbers that have a node under these callers */
};

/* Empties `callers`, for the next list to be put there. */
void context_finder_restart(struct context_finder *finder);
/* The node of an instance under `callers`, with ATTRIBUTE_WAS_INLINED if it is an inlined one. */
struct function_samples *context_finder_node(struct context_finder *finder,
					     const struct inline_instance *instance);
/* The same under the calls that calls_of_context() gave. */
struct function_samples *context_finder_descend(struct context_finder *finder,
						const struct call *calls, size_t count,
						const struct inline_instance *instance);
void context_finder_release(struct context_finder *finder);

/* Without contexts: the node of an instance, whose total and those above it gain `count`. */
struct function_samples *nested_node(struct sample_tree *tree,
				     const struct inline_instance *instance, uint64_t count);
