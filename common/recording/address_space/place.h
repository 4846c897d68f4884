/* Rewrites one sample's runtime addresses as dsoffs. */
#pragma once

#include "recording/address_space/mappings.h"

enum frame_style {
	FRAMES_UNDECIDED,
	FRAMES_AS_ADDRESSES,
	FRAMES_AS_OFFSETS, /* perf 6.1 to 6.3 */
};

/* A mapping, ready for the common case: the next address falls in it too. */
struct window {
	uint64_t start, size, to_dsoff;
};

/* A stack mostly goes back and forth between two modules, so the last two windows are kept. */
struct windows {
	struct window last, before;
};

/* It starts zeroed. */
struct placing {
	struct windows windows; /* to be cleared whenever a mapping may have changed */
	const void *windows_of; /* the address space or the agreement that they are into */
	enum frame_style frame_style;
	bool any_mapped;
	uint64_t addresses;   /* in all the samples */
	uint64_t offset_like; /* unmapped, and small enough to be an offset in one of the process's
				 files */
};

/* `process` is NULL for a sample of an unknown task, or of none. */
void place_sample(struct placing *placing, struct mappings *mappings, struct process *process,
		  struct batch *batch, struct sample *sample);
