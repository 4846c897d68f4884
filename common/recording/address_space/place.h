/* Rewrites one sample's runtime addresses as dsoffs. */
#pragma once

#include "recording/address_space/mappings.h"

enum frame_style {
	FRAMES_UNDECIDED,
	FRAMES_AS_ADDRESSES,
	FRAMES_AS_OFFSETS, /* perf 6.1 to 6.3 */
};

/* It starts zeroed. */
struct placing {
	enum frame_style frame_style;
	bool any_mapped;
	uint64_t addresses;   /* in all the samples */
	uint64_t offset_like; /* unmapped, and small enough to be an offset in one of the process's
				 files */
};

/* `process` is NULL for a sample of an unknown task, or of none. */
void place_sample(struct placing *placing, struct mappings *mappings, struct process *process,
		  struct batch *batch, struct sample *sample);
