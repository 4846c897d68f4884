/* Two profiles compared: how much of their execution they share, and which functions moved. */
#pragma once

#include <stdio.h>

#include "view/execution.h"

enum diff_by {
	DIFF_BY_AUTO,	 /* by address where the code is the same, and elsewhere by function */
	DIFF_BY_ADDRESS, /* only the same code can overlap */
	DIFF_BY_FUNCTION,
};

enum side {
	SIDE_OLD,
	SIDE_NEW,
	SIDES
};

/* A function's share of each profile, in percent. */
struct movement {
	const char *name; /* mangled */
	double shares[SIDES];
	double shares_by_name[SIDES]; /* the part that is not compared by address */
};

struct diff {
	double overlap;		      /* in percent, to two decimals */
	bool by_address, by_function; /* how it was found; both may hold */
	struct names names;
	ARRAY(struct movement) movements; /* the largest first */
};

/* The views must be weighed. Dies if most of either profile cannot be matched for want of names.
 */
void diff_init(struct diff *diff, const struct view views[SIDES], enum diff_by matching);
void diff_write(FILE *out, const struct diff *diff, size_t rows);
