/* The counts of each compiled body of a function, with a node for each inline instance. */
#pragma once

#include "sampleprof/function_samples.h"
#include "sampleprof/source_map.h"

struct clone {
	struct function_samples *node;
	const struct func_range *entry; /* NULL if it is unknown */
	const struct source_function *function;
	double share; /* of its counts that have not been given to its callers */
};

/* It starts zeroed but for the first two members. */
struct clones {
	struct program *program;
	const struct source_map *source;
	struct sample_tree tree; /* in which a node's site is the number of its instance */
	ARRAY(struct clone) list;
	struct map numbers; /* from a node to an index in `list` */
};

void clones_count(struct clones *clones, const struct sample_counter *counter);
void clones_release(struct clones *clones);

static inline const struct inline_instance *clones_instance(const struct clones *clones,
							    const struct function_samples *node)
{
	return &clones->source->instances.items[node->site];
}

/* A hash that the instances of one function in the source share, inlined or not. */
uint64_t instance_declaration(const struct inline_instance *instance);
