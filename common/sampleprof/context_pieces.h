/* Ranges and branches, cut where inlining changes and dealt out to their contexts. */
#pragma once

#include "sampleprof/calls.h"
#include "sampleprof/source_map.h"

/* A branch, or as much of a range as is in one context. */
struct context_piece {
	struct context_piece *next; /* in that context; they are in no fixed order */
	const struct pair *pair;
	const struct source_function *callee; /* of a branch; or NULL */
	uint32_t first_step;		      /* of no meaning under the root */
	uint32_t step_count;		      /* 0 for a branch */
};

/* It starts zeroed. The pieces lie in the tree's pools. */
struct context_pieces {
	struct sample_tree *tree;
	const struct source_map *source;
	/* By the number of a node. The root has code with no DWARF, and branches from outside. */
	ARRAY(struct context_piece *) by_node;
};

/* Makes the contexts in the finder's tree, and counts the calls that enter them. */
void context_pieces_deal(struct context_pieces *pieces, struct context_finder *finder,
			 const struct source_map *source, const struct counts *counts);
void context_pieces_release(struct context_pieces *pieces);

/* Replaces what `counter` holds with the pieces of one node. */
void context_pieces_list(const struct context_pieces *pieces, size_t node,
			 struct sample_counter *counter);
