/*
 * BOLT's pre-aggregated text, which perf2bolt reads with --pa. BOLT 16 to 21 know only B, F and f.
 *
 *	T source target end count	a branch and the range after it; R: the branch is a return
 *	B source target count mispredicts
 *	F start end count		a range; f: entered from outside; r: entered by a return
 *	S address count			a plain sample, of the event last named by "E name"
 */
#pragma once

#include "base/io/input.h"
#include "profile/profile.h"

/* Addresses are bare hex, and 0 is outside the binary. The three highest are no addresses. */
#define PREAGG_NONE UINT64_MAX		 /* as an end, no range; as a source, no branch, as in F */
#define PREAGG_ENTERED (UINT64_MAX - 1)	 /* the source in f */
#define PREAGG_RETURNED (UINT64_MAX - 2) /* the source in r */

bool preagg_recognize(struct span line);
/* Reads it into an empty profile. Dies on the first line that is wrong. */
void preagg_read(struct input *in, struct profile *profile);
