/* Many inputs, read side by side and added up one whole input at a time. */
#pragma once

#include "model/profile.h"
#include "read/operands.h"

struct summing {
	void *context;
	/* On any thread: reads one input into an empty profile. */
	void (*read)(void *context, struct input *in, struct profile *part);
	/* One at a time, in any order: takes a part that was read whole. NULL absorbs it. */
	void (*add)(void *context, struct profile *part, uint64_t weight);
	bool reads_on_threads; /* so that a few inputs are better taken in turn */
};

/*
 * Dies with the first input that cannot be read or, under --skip-bad, warns of it and tallies it
 * in `sum` as inputs.skipped.
 */
void operands_sum(const operand_list *operands, const struct summing *summing, struct profile *sum);
