/* perf.data, as a pipe and as a file, which are put in order by different means. */
#include <sys/mman.h>
#include <unistd.h>

#include "readers.h"

static void read_as_file(const uint8_t *data, size_t size)
{
	struct trial trial = {.format = FORMAT_PERF_DATA, .fold = &branch_fold};
	struct failure failure;
	int fd = memfd_create("perf.data", 0);
	char *path = xasprintf("/proc/self/fd/%d", fd);

	if (write(fd, data, size) != (ssize_t)size)
		abort();
	input_open(&trial.in, path);
	attempt(trial_read, &trial, &failure);
	input_release(&trial.in);
	profile_release(&trial.profile);
	free(path);
	close(fd);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	/* Small blocks let a small input reach the merging. */
	setenv("PA_BATCH_SIZE", "500", 0);
	fuzz_reader(data, size, FORMAT_PERF_DATA);
	read_as_file(data, size);
	return 0;
}
