/* Sample profiles by the rules of GCC's auto-profile.cc, which are not LLVM's. */
#pragma once

#include "sampleprof/function_samples.h"
#include "sampleprof/gcc/version.h"
#include "sampleprof/source_map.h"

void gcc_records(struct sample_tree *tree, struct program *program, const struct source_map *source,
		 const struct sample_counter *counter, enum gcov_version version);
