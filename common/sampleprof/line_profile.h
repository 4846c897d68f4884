/* Sample profiles whose locations are source lines. */
#pragma once

#include "sampleprof/calls.h"
#include "sampleprof/source_map.h"

/* What ran in one context. */
struct context_counter {
	struct function_samples
		*node; /* the root, for code with no DWARF and branches from outside */
	struct sample_counter counter;
};

/* It starts zeroed. */
struct line_contexts {
	ARRAY(struct context_counter) list;
	struct map by_node;
};

/* As ProfileGenerator::generateLineNumBasedProfile(): each function with what it inlined. */
void line_profile_flat(struct sample_tree *tree, const struct program *program,
		       const struct source_map *source, const struct sample_counter *counter);

/* Cuts the ranges where inlining changes, and deals ranges and branches out to their contexts. */
void line_contexts_sort(struct line_contexts *contexts, struct context_finder *finder,
			const struct source_map *source, const struct counts *counts);
/* Fills in their counts, as CSProfileGenerator::generateLineNumBasedProfile() does. */
void line_contexts_count(const struct line_contexts *contexts, struct sample_tree *tree,
			 const struct program *program, const struct source_map *source);
void line_contexts_release(struct line_contexts *contexts);
