/* What call stacks say of each function: its time with that of its callees, and who calls it. */
#pragma once

#include "view/execution.h"

struct caller {
	uint64_t count;
	uint32_t number; /* in `functions` */
};

/* A function counts once in a stack, and so does a call, however often they recur there. */
struct stacked_function {
	const struct image *image; /* NULL for all that is in no module */
	const struct function *function;
	uint64_t self, inclusive;
	ARRAY(struct caller) callers;	   /* the largest first; never itself */
	const struct call_path *last_path; /* that it was counted in */
};

/* It starts zeroed. */
struct call_summary {
	ARRAY(struct stacked_function) functions;
	struct map numbers;		   /* from hot_function_key() to 1 + the number */
	ARRAY(struct caller) by_inclusive; /* all the functions, the largest first */
	uint64_t lost_callers;		   /* the stacks whose last caller is in no module */
};

void call_summary_init(struct call_summary *summary, const struct view *view);
/* NULL for one that is in no stack. */
const struct stacked_function *call_summary_find(const struct call_summary *summary,
						 const struct hot_function *hot);
