/* Whether a profile's ranges could have run, and whether there are enough, as BOLT judges. */
#pragma once

#include "resolve/resolved_profile.h"

enum {
	DENSITY_WANTED = 60 /* below this, BOLT asks for more samples */
};

/* All but the density are sums of counts. */
struct assessment {
	uint64_t ranges;       /* of straight-line code, in any module */
	uint64_t mismatching;  /* of those, in the binary but impossible in BOLT's blocks */
	uint64_t skipped;      /* of the mismatching, those in a function that has no blocks */
	uint64_t out_of_range; /* of the ranges, those with an end in none of the binary's functions
				*/
	double density;	       /* how often each byte of the hot functions ran; 0 if unknown */
};

/* The binary's machine must be known. */
struct assessment profile_assess(const struct resolved_profile *resolved);
