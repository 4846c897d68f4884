/* The step of a fold that sees samples in order: it selects them, and notes what is doubtful. */
#pragma once

#include "aggregate/fold.h"

/* It starts zeroed, but for the first three. */
struct admission {
	const struct fold_settings *settings;
	const char *input_name;
	enum input_format format;
	uint64_t seen; /* in this recording */
	uint64_t admitted, repeats_cut;
	uint64_t frames_lost,
		ips_lost; /* samples with any frame in no named file; with the first */
	bool has_chains;
	struct {
		double count, sum, squares;
	} periods;
};

/* False if the sample is left out; its `dropped` then says why, and `clues` may gain one. */
bool admit_sample(struct admission *admission, const struct batch *batch, struct sample *sample,
		  struct named_counts *clues);
/* After the last sample: warns of, or refuses, what does not suit this fold. */
void admission_check(const struct admission *admission, const struct fold *fold);
