/*
 * llvm-profgen's pre-inliner. It keeps the contexts that the compiler should inline, marks them so,
 * and adds every other to its routine's own.
 */
#pragma once

#include "compiler/reshape.h"

void preinline(struct sample_tree *tree, const struct routines *routines,
	       const struct sample_tree *sizes, struct thresholds thresholds);
