/* Sample profiles whose locations are source lines. */
#pragma once

#include "compiler/calls.h"
#include "compiler/source_map.h"

/* What ran in one context. */
struct context_activity {
	struct samples *node; /* the root, for code with no DWARF and branches from outside */
	struct activity activity;
};

/* It starts zeroed. */
struct line_contexts {
	ARRAY(struct context_activity) list;
	struct map by_node;
};

/* Each routine with the code that was inlined into it. */
void line_profile_flat(struct sample_tree *tree, const struct program *program,
		       const struct source_map *source, const struct activity *activity);

/* Cuts the ranges where inlining changes, and deals ranges and branches out to their contexts. */
void line_contexts_sort(struct line_contexts *contexts, struct context_finder *finder,
			const struct source_map *source, const struct counts *counts);
/* Fills in the counts of those contexts. */
void line_contexts_count(const struct line_contexts *contexts, struct sample_tree *tree,
			 const struct program *program, const struct source_map *source);
void line_contexts_release(struct line_contexts *contexts);
