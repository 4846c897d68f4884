/* How many bytes of code each routine has, on its own and wherever it was inlined. */
#pragma once

#include "compiler/probe_profile.h"
#include "compiler/source_map.h"

/*
 * `sizes` is a tree upside down: under each routine are those that it was inlined into, and totals
 * are bytes. `probes` may be empty.
 */
void sizes_measure(struct sample_tree *sizes, const struct program *program,
		   const struct source_map *source, const struct probe_index *probes);
/* The size of the copy whose inliners best match a context's callers. */
uint64_t sizes_of_context(const struct sample_tree *sizes, const struct samples *context);
