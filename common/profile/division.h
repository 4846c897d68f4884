/* Divides counts and keeps them whole, as decimal weights need. */
#pragma once

#include "profile/profile.h"

/*
 * Rounding each count by itself would keep a 1 for ever under a weight of 0.5, or else lose every
 * 1 at once. So what one record loses goes to the next of its type, and the totals stay right.
 */
struct division {
	uint64_t divisor;
	struct remainders {
		uint64_t count, mispredicts;
	} remainders[RECORD_TYPES];
};

struct division division_by(uint64_t divisor);
/* Records must come in their one order. False if nothing is left of a count. */
bool record_divide(struct record *record, struct division *division);
/* The tallies and events, each to the nearest whole number. */
void profile_divide_tallies(struct profile *profile, uint64_t divisor);
