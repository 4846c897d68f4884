/* What a profile says of one binary: counted ranges and branches, at link-time addresses. */
#pragma once

#include "compiler/sweep.h"
#include "match/target.h"

enum {
	OUTSIDE = 1,	      /* stands for any address that is no instruction of the binary */
	CALLERS_LIMIT = 1024, /* in one context record */
};

/* A branch, or a range from its first instruction to its last. */
struct pair {
	uint64_t from, to, count;
};

typedef ARRAY(struct pair) pair_list;

/* Sorts, and sums equal pairs. */
void pairs_sum(pair_list *pairs);

/* What ran under one list of callers. */
struct activity {
	ARRAY(uint64_t) callers; /* call instructions, outermost first */
	pair_list ranges, branches;
};

void activity_release(struct activity *activity);

/* It starts zeroed. */
struct counts {
	enum record_type source; /* of `activities` */
	bool has_contexts;	 /* otherwise there is one activity, with no callers */
	ARRAY(struct activity) activities;
	struct map by_callers; /* to the number of an activity, from 1 */
	pair_list ips;	       /* plain samples, each a range of one instruction */
};

/*
 * Takes the records of one type; with RECORD_TYPES, the richest that there are. `flat` sums the
 * contexts. Dies if there are none, or if they do not fit the code.
 */
void counts_gather(struct counts *counts, const struct profile *profile,
		   const struct target *target, struct sweep *code, enum record_type source,
		   bool flat);
void counts_release(struct counts *counts);
