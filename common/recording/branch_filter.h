/* What 'perf record -j' asked for: an event's branch_sample_type. */
#pragma once

#include "base/span.h"

enum {
	BRANCHES_ANY = 1 << 3,
	/* any_call, any_ret, ind_call, abort_tx, cond, ind_jmp and call */
	BRANCHES_OF_ONE_KIND = 1 << 4 | 1 << 5 | 1 << 6 | 1 << 7 | 1 << 10 | 1 << 12 | 1 << 13,
	BRANCHES_IN_TRANSACTION = 1 << 8,
	BRANCHES_IN_NO_TRANSACTION = 1 << 9,
	BRANCHES_CALL_STACK = 1 << 11,
	BRANCHES_HW_INDEX = 1 << 17,
};

/* Whether taken branches may be missing between two entries of a stack. */
static inline bool branches_are_filtered(uint64_t type)
{
	return !(type & BRANCHES_CALL_STACK) &&
	       (((type & BRANCHES_OF_ONE_KIND) && !(type & BRANCHES_ANY)) ||
		!(type & BRANCHES_IN_TRANSACTION) != !(type & BRANCHES_IN_NO_TRANSACTION));
}

/* From "USER|ANY_CALL" in perf's header, or the number that old releases print. */
uint64_t branch_filter_parse(struct span text);
/* Warns of, or with `strict` refuses, an input whose branches are filtered. */
void complain_of_branch_filter(const char *input_name, bool strict);
