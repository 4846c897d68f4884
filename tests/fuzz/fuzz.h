/* What the fuzzers share. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/parallel.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static inline void fuzz_quietly(void)
{
	messages_silence();
	parallel_set_jobs(1);
}

/* It starts zeroed. */
struct memory_file {
	char *path;
	int fd;
};

static inline const char *memory_file_fill(struct memory_file *file, const uint8_t *data,
					   size_t size)
{
	if (!file->path) {
		file->fd = memfd_create("input", 0);
		file->path = xasprintf("/proc/self/fd/%d", file->fd);
	}
	if (ftruncate(file->fd, 0) || pwrite(file->fd, data, size, 0) != (ssize_t)size)
		abort();
	return file->path;
}

/* The path of a file with the bytes, good until the next call. */
static inline const char *fuzz_file(const uint8_t *data, size_t size)
{
	static struct memory_file file;

	return memory_file_fill(&file, data, size);
}
