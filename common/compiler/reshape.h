/* What becomes of a tree of contexts before it is written. */
#pragma once

#include "compiler/samples.h"

/* The least count of the lines that together hold a share of all counts. */
struct thresholds {
	uint64_t top;  /* 10% */
	uint64_t hot;  /* 99% */
	uint64_t cold; /* 99.9999% */
};

struct thresholds thresholds_of(const struct sample_tree *tree);

/* Adds each context whose total is below `hot` to its routine's own. */
void reshape_merge_cold(struct sample_tree *tree, uint64_t hot);
/* Makes each context a part of its caller's, as if it were inlined. */
void reshape_nest(struct sample_tree *tree);
/* Drops the initialisers of globals: each unit has its own, under the same name. */
void reshape_drop_ambiguous(struct sample_tree *tree, bool nested);
