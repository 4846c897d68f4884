/* Sample profiles with contexts whose locations are source lines. */
#pragma once

#include "base/sort.h"
#include "sampleprof/calls.h"
#include "sampleprof/source_map.h"

/* A branch, or as much of a range as is in one context. */
struct context_piece {
	const struct pair *pair;
	const struct source_instruction *first; /* NULL for a branch from code with no DWARF */
	const struct source_function *callee;
	uint32_t step_count; /* 0 for a branch */
};

/* What one thread counts with. */
struct context_worker {
	struct pool *pool;
	uint64_t *runs; /* by step; all 0 between two contexts */
};

/* It starts zeroed. */
struct line_contexts {
	struct sample_tree *tree;
	const struct source_map *source;
	ARRAY(struct context_piece) pieces;
	ARRAY(struct sort_key) order; /* the pieces by the numbers of their nodes */
	ARRAY(struct context_worker) workers;
	ARRAY(bool) starts_piece; /* by step: it was inlined through other calls than the last */
};

/* Fills in the finder's tree, as CSProfileGenerator::generateLineNumBasedProfile() does. */
void line_contexts_build(struct line_contexts *contexts, struct context_finder *finder,
			 const struct program *program, const struct source_map *source,
			 const struct counts *counts);
void line_contexts_release(struct line_contexts *contexts);

/*
 * Returns the next context, and replaces what `counter` holds with what ran there. `next` starts
 * at 0, and ends at the number of pieces. The root stands for code with no DWARF, and for outside.
 */
const struct function_samples *line_contexts_take(const struct line_contexts *contexts,
						  size_t *next, struct sample_counter *counter);
