/* The addresses that unwinding meets, numbered, with all that it needs to know of each. */
#pragma once

#include "aggregate/unwind.h"

enum {
	POINT_NONE,
	POINT_OUTSIDE, /* anything but an instruction of the binary */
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
	struct map numbers; /* by dsoff */
	struct target target;
	ARRAY(struct module) seen; /* module N is at N - 1 */
};

void points_init(struct points *points, struct unwinding *unwinding);
void points_release(struct points *points);
/* Must see a batch before its dsoffs are looked up. */
void points_learn_modules(struct points *points, const struct batch *batch);
/* The number of a dsoff's point. Points may move. */
uint32_t points_find(struct points *points, uint64_t dsoff);
