/* What becomes of a tree of contexts before it is written. */
#pragma once

#include "sampleprof/function_samples.h"

/* The least count of the lines that together hold a share of all counts. */
struct thresholds {
	uint64_t top;  /* 10% */
	uint64_t hot;  /* 99% */
	uint64_t cold; /* 99.9999% */
};

struct thresholds thresholds_of(const struct sample_tree *tree);

/* As trimAndMergeColdContextProfiles(): adds each context below `hot` to its function's own. */
void reshape_merge_cold(struct sample_tree *tree, uint64_t hot);
/* As ProfileConverter::convertCSProfiles(): makes each context a part of its caller's. */
void reshape_nest(struct sample_tree *tree);
/* As filterAmbiguousProfile(): each unit has its own initialiser of globals, under one name. */
void reshape_drop_ambiguous(struct sample_tree *tree, const struct source_functions *functions,
			    bool nested);

/* As llvm-profgen's CSPreInliner: marks the contexts worth inlining, and merges the others away. */
void preinline(struct sample_tree *tree, const struct source_functions *functions,
	       const struct sample_tree *sizes, struct thresholds thresholds);
