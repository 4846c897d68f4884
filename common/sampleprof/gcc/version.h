/* The versions of GCC's profile. Each GCC reads one alone. */
#pragma once

#include "sampleprof/program.h"

enum gcov_version {
	GCOV_OF_PRODUCER,
	GCOV_GCC_11, /* and earlier */
	GCOV_GCC_12, /* to 15 */
	GCOV_GCC_16,
};

/* The version that the compiler of most of the sampled code reads. Warns if others read another. */
enum gcov_version gcov_version_of(const struct program *program,
				  const struct sample_counter *counter);
