/* A profile's traces in the link-time addresses of one binary. */
#pragma once

#include "bolt/code.h"
#include "match/target.h"

/* Addresses that are none, as BOLT spells them. */
#define ADDRESS_OUTSIDE UINT64_C(0)
#define END_UNKNOWN UINT64_MAX
#define FROM_NO_BRANCH UINT64_MAX	/* a run alone: F */
#define FROM_ELSEWHERE (UINT64_MAX - 1) /* a run entered from outside the function: f */
#define FROM_RETURN (UINT64_MAX - 2)	/* a run entered by a return from outside: r */

struct trace {
	uint64_t from, to, end;
	uint64_t count, mispredicts;
	uint32_t function;    /* given `code`: 1 + the index of the one that holds `to`, or 0 */
	bool returns;	      /* the branch is known to be a return */
	bool declares_return; /* the input said so */
};

/* How much of a profile was checked against the binary's code, and how much did not fit. */
struct misfit {
	uint64_t checked, misplaced;
};

struct traces {
	ARRAY(struct trace) list; /* one for each trace record, until traces_sum() */
	struct misfit branches;	  /* misplaced if they start at no branch instruction */
};

/* `code` may be NULL. */
void traces_collect(struct traces *traces, const struct profile *profile,
		    const struct target *target, const struct code *code);
/* Gives a run to each trace that has none, as perf2bolt's --impute-trace-fall-through does. */
void traces_impute(struct traces *traces, const struct profile *profile,
		   const struct elf_file *file);
/* Drops the traces that do not touch the binary, sorts the rest and sums equal ones. */
void traces_sum(struct traces *traces);
void traces_release(struct traces *traces);

static inline bool trace_branches(const struct trace *trace)
{
	return trace->from < FROM_RETURN;
}

/* For statistics, which should not stop a tool as a count that wraps does. */
static inline void weight_add(uint64_t *sum, uint64_t weight)
{
	if (__builtin_add_overflow(*sum, weight, sum))
		*sum = UINT64_MAX;
}

static inline void misfit_add(struct misfit *misfit, uint64_t weight, bool fits)
{
	weight_add(&misfit->checked, weight);
	weight_add(&misfit->misplaced, fits ? 0 : weight);
}
