/* perf.data, as a pipe and as a file, which are put in order by different means. */

#include "readers.h"

static void read_as_file(const uint8_t *data, size_t size)
{
	struct trial trial = {.format = INPUT_PERF_DATA, .fold = &branch_fold};
	struct failure failure;

	input_open(&trial.in, fuzz_file(data, size));
	attempt(trial_read, &trial, &failure);
	input_release(&trial.in);
	profile_release(&trial.profile);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	/* Small blocks let a small input reach the merging. */
	setenv("PA_BATCH_SIZE", "500", 0);
	fuzz_reader(data, size, INPUT_PERF_DATA);
	read_as_file(data, size);
	return 0;
}
