/* How a profile's counts are spread, as LLVM's ProfileSummary. GCC 16 has the same. */
#pragma once

#include "sampleprof/function_samples.h"

enum {
	CUTOFF_COUNT = 16
};

/* The hottest `lines` lines hold `millionths` of the total, and none has less than `least`. */
struct cutoff {
	uint32_t millionths;
	uint64_t least, lines;
};

/* Of the lines' counts, but for `largest_head` and `functions`. */
struct summary {
	uint64_t total, largest, largest_head, lines, functions;
	struct cutoff cutoffs[CUTOFF_COUNT];
};

/* Of a tree in which what is below a function is inlined into it. */
struct summary summary_of_nested(const struct sample_tree *tree);
/* Contexts split a line's count, so all those of a function are summed first. */
struct summary summary_of_contexts(const struct sample_tree *tree);
/* The first cutoff at or above a share, which is below the whole. */
const struct cutoff *summary_cutoff(const struct summary *summary, uint32_t millionths);
