/* Many inputs, read side by side and added up one whole input at a time. */
#pragma once

#include "format/fdata.h"
#include "format/input_formats.h"
#include "format/operands.h"

/* What one input holds, or the sum of several. It starts zeroed. */
struct contents {
	char *name; /* of the input, or of the sum's first */
	bool is_fdata;
	struct profile profile;
	struct fdata fdata; /* instead of `profile`, in pa-merge alone */
};

struct summing {
	const struct input_settings *settings;
	void *context;
	/* On any thread: reads one input. */
	void (*read)(void *context, struct input *in, struct contents *part);
	bool reads_on_threads; /* so that a few inputs are better taken in turn */
	uint64_t unit_weight;  /* if the weights are fractions, the one that stands for 1 */
};

/*
 * Dies with the first input that cannot be read. Under `skip_bad`, it warns of bad data instead,
 * and tallies the input in the sum's profile as inputs.skipped.
 */
void operands_sum(const operand_list *operands, const struct summing *summing,
		  struct contents *sum);
/* The most inputs that are read at one time. */
unsigned operands_at_once(const operand_list *operands);
void contents_release(struct contents *contents);
