/* Many inputs, read side by side and added up one whole input at a time. */
#pragma once

#include "model/profile.h"
#include "read/operands.h"

struct summing {
	void *context;
	/* On any thread: reads one input into an empty profile. */
	void (*read)(void *context, struct input *in, struct profile *part);
	bool reads_on_threads; /* so that a few inputs are better taken in turn */
};

/*
 * Dies with the first input that cannot be read or, under --skip-bad, warns of it and tallies it
 * in `sum` as inputs.skipped.
 */
void operands_sum(const operand_list *operands, const struct summing *summing, struct profile *sum);

/* The same for parts of any type, which start as `part_size` zero bytes. */
struct intake {
	void *context;
	size_t part_size;
	void (*read)(void *context, struct input *in, void *part);
	/* One at a time, in any order: takes a part that was read whole. */
	void (*add)(void *context, void *part, uint64_t weight);
	void (*release)(void *part);
	bool reads_on_threads;
};

/* Returns how many inputs --skip-bad left out. */
uint64_t operands_take(const operand_list *operands, const struct intake *intake);
void tally_skipped_inputs(struct profile *sum, uint64_t skipped);
/* The most inputs that are read at one time. */
unsigned operands_at_once(const operand_list *operands);
