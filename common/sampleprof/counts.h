/* The ranges and branches of a resolved profile that llvm-profgen would keep, by their callers. */
#pragma once

#include "resolve/resolved_profile.h"

enum {
	EXTERNAL_ADDRESS = 1, /* stands for any address that is no instruction of the binary */
	CALLERS_LIMIT = 1024, /* in one context record */
};

/*
 * Whether both are instructions, and `first` can run on to `last`. As in llvm-profgen's
 * rangeCrossUncondBranch(), an indirect jump does not stand in the way.
 */
static inline bool range_is_possible(struct instruction_map *code, uint64_t first, uint64_t last)
{
	return instruction_map_reaches(code, first, last,
				       FLOWS_OF(FLOW_CALL) | FLOWS_OF(FLOW_INDIRECT_CALL) |
					       FLOWS_OF(FLOW_JUMP) | FLOWS_OF(FLOW_RETURN));
}

/* What ran under one list of callers. */
struct sample_counter {
	ARRAY(uint64_t) callers; /* call instructions, outermost first */
	pair_list ranges, branches;
};

void sample_counter_release(struct sample_counter *counter);

/* What the code lets a trace count as. */
struct trace_verdict {
	bool has_branch, is_from_outside, has_range;
};

/* It starts zeroed. */
struct counts {
	enum record_type source; /* of `counters` */
	bool has_contexts;	 /* otherwise there is one counter, with no callers */
	ARRAY(struct sample_counter) counters;
	ARRAY(uint32_t) by_stack;    /* the number of its counter, from 1; or 0 */
	struct sample_counter whole; /* see counts_whole() */
	ARRAY(struct trace_verdict) verdicts;
	pair_list ips; /* plain samples, each a range of one instruction */
};

/* Takes the `wanted` records, or the richest `usable` ones, or dies. `flat` sums contexts. */
void counts_gather(struct counts *counts, const struct resolved_profile *resolved, unsigned usable,
		   enum record_type wanted, bool flat);
/* Fills `ips`, which only AutoFDO's text lists. */
void counts_gather_ips(struct counts *counts, const struct resolved_profile *resolved);
void counts_release(struct counts *counts);

/* NULL if nothing ran under that stack. */
static inline struct sample_counter *counts_under(const struct counts *counts, size_t stack)
{
	uint32_t number = counts->by_stack.items[stack];

	return number ? &counts->counters.items[number - 1] : NULL;
}

/* Every range, branch and caller, whatever its context, in no particular order. */
static inline const struct sample_counter *counts_whole(const struct counts *counts)
{
	return counts->has_contexts ? &counts->whole : counts->counters.items;
}
