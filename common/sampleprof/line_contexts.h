/* Sample profiles with contexts whose locations are source lines. */
#pragma once

#include "sampleprof/context_pieces.h"

/* Fills in the finder's tree, as CSProfileGenerator::generateLineNumBasedProfile() does. */
void line_contexts_build(struct context_pieces *pieces, struct context_finder *finder,
			 const struct source_map *source, const struct counts *counts);
