/* How well a branch profile fits its binary, and whether there is enough of it, as BOLT judges. */
#pragma once

#include "binary/functions.h"
#include "match/target.h"

enum {
	DENSITY_WANTED = 60 /* below this, BOLT asks for more samples */
};

/* All but the density are sums of counts. */
struct assessment {
	uint64_t branches;     /* that start in the binary */
	uint64_t misplaced;    /* of those, at no branch instruction */
	uint64_t runs;	       /* of straight-line code, in any module */
	uint64_t mismatching;  /* of those, in the binary but impossible in its code */
	uint64_t out_of_range; /* of those, with an end in none of the binary's functions */
	double density;	       /* how often each byte of the hot functions ran; 0 if unknown */
};

/* `functions` are those of the target's file, for which instruction_require_machine() holds. */
struct assessment profile_assess(const struct profile *profile, const struct target *target,
				 const struct functions *functions);
