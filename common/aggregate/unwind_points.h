/* The addresses that unwinding meets, numbered, with all that it needs to know of each. */
#pragma once

#include "aggregate/unwind.h"

enum {
	POINT_NONE,
	POINT_OUTSIDE, /* anything but an instruction of the binary */
};

enum {
	RECENT_POINTS = 1 << 14
};

struct point {
	uint64_t dsoff, vaddr;
	uint32_t call_before; /* the call that returns here, or POINT_NONE */
	bool is_return;
	bool lacks_frame; /* at either end of a function, a call chain skips its caller */
};

/* One thread's, for one recording. */
struct points {
	struct unwinding *unwinding;
	ARRAY(struct point) list;
	struct map numbers;		/* by dsoff */
	uint32_t recent[RECENT_POINTS]; /* by the low bits of a dsoff */
	struct target target;
	ARRAY(struct module) seen; /* module N is at N - 1 */
};

void points_init(struct points *points, struct unwinding *unwinding);
void points_release(struct points *points);
/* Must see a batch's modules before its dsoffs are looked up. */
void points_learn_modules(struct points *points, const struct module *modules, size_t count);

uint32_t points_look_up(struct points *points, uint64_t dsoff);

/* The number of a dsoff's point. Points may move. */
static inline uint32_t points_find(struct points *points, uint64_t dsoff)
{
	uint32_t *recent = &points->recent[dsoff % RECENT_POINTS];

	if (!target_module(&points->target, dsoff_module(dsoff)))
		return POINT_OUTSIDE;
	if (points->list.items[*recent].dsoff != dsoff)
		*recent = points_look_up(points, dsoff);
	return *recent;
}
