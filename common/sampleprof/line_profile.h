/* Sample profiles without contexts whose locations are source lines. */
#pragma once

#include "sampleprof/calls.h"
#include "sampleprof/source_map.h"

/* A line counts as its most executed instruction. */
static inline void samples_count_step(struct function_samples *node,
				      const struct source_instruction *step, uint64_t count)
{
	struct sample_line *line = samples_line(node, step->location);
	uint64_t scaled = count_multiply(count, step->duplication);

	line->count = MAX(line->count, scaled);
}

/* As ProfileGenerator::generateLineNumBasedProfile(): each function with what it inlined. */
void line_profile_flat(struct sample_tree *tree, const struct program *program,
		       const struct source_map *source, const struct sample_counter *counter);
