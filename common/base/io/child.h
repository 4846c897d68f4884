/* Other programs that we run. None outlives us, however we end. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

struct child {
	pid_t pid;
	const char *name;
};

/* Main thread only. `words` ends with NULL, and its first is sought on PATH. */
struct child child_start(const char *const *words, int stdout_fd);
/* Dies unless it succeeded, or was ended by our closing its pipe. */
void child_finish(struct child child);
