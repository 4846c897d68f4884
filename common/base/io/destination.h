/* Where an output's path leads, and the guard that keeps outputs off inputs and off each other. */
#pragma once

#include <stdbool.h>
#include <stdnoreturn.h>
#include <sys/stat.h>

struct destination {
	char *path; /* with symbolic links followed, so that they stay links; the caller frees it */
	int fd;	    /* the descriptor that a path such as /dev/fd/3 names, or -1 */
	bool is_replaced; /* by a rename; all else is written where it stands */
	bool exists;
	struct stat status; /* if it exists */
};

/* NULL and "-" mean stdout. */
struct destination destination_find(const char *path);

/*
 * Announces an output, before any input is opened, and returns whether it `is_replaced`. Two at one
 * place are a usage error.
 */
bool destination_claim(const char *path);
bool destination_is_claimed(const struct stat *file);
/* The usage error for an input that is claimed. */
noreturn void destination_refuse(const char *input_name);
