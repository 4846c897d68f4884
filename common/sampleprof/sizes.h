/* How many bytes of code each function has, on its own and wherever it was inlined. */
#pragma once

#include "sampleprof/probe_profile.h"
#include "sampleprof/source_map.h"

/*
 * `sizes` is a tree upside down: under each function are those that it was inlined into, and totals
 * are bytes. `probes` may be empty.
 */
void sizes_measure(struct sample_tree *sizes, const struct program *program,
		   const struct source_map *source, const struct probe_index *probes);
/* As getFuncSizeForContext(): that of the instance whose inliners best match the callers. */
uint64_t sizes_of_context(const struct sample_tree *sizes, const struct function_samples *context);
