/* Calling contexts: lists of calls, and the nodes that they lead to in a sample tree. */
#pragma once

#include "base/map.h"
#include "compiler/samples.h"

/* A call that `routine` makes; with no routine, the call at the address in `location`. */
struct call {
	const struct routine *routine;
	uint64_t location;
};

typedef ARRAY(struct call) call_list; /* outermost first */

/* Appends the calls through which a copy was inlined. */
void calls_add_inliners(call_list *calls, const struct copy *copy);
/* Reduces each run that repeats to one round, and then keeps the innermost `max_depth` calls. */
void calls_shorten(call_list *calls, uint64_t max_depth);

/* Finds the nodes of many copies under one list of callers. Only the first two fields need a value.
 */
struct context_finder {
	struct sample_tree *tree;
	uint64_t max_depth;

	call_list callers, whole;
	struct map found; /* from a copy's number to an index in `nodes` */
	samples_list nodes;
};

/* Empties `callers`, for the next list to be put there. */
void context_finder_restart(struct context_finder *finder);
/* Marks the node with ATTRIBUTE_WAS_INLINED if the copy is an inlined one. */
struct samples *context_finder_node(struct context_finder *finder, const struct copy *copy);
void context_finder_release(struct context_finder *finder);

/* Without contexts: the node of a copy, whose total and those above it gain `count`. */
struct samples *nested_node(struct sample_tree *tree, const struct copy *copy, uint64_t count);
