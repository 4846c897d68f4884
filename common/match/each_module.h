/* --all -d DIR: from one profile, an output file for every module whose binary can be found. */
#pragma once

#include <stdio.h>

#include "match/target.h"

/* A tool that takes these takes locate_options too. */
extern const struct cli_option each_module_options[]; /* --all and -d */

/* What a tool does for one module. Each call gets `context`. */
struct module_writer {
	const char *suffix; /* of the files, such as ".fdata" */
	/* Works the output out. If it dies, the module is skipped with that as the reason. */
	void (*prepare)(void *context, const struct profile *profile, const struct target *target);
	/* If this dies, the tool fails. */
	void (*write)(void *context, FILE *out);
	/* Follows every `prepare`, even one that died. */
	void (*release)(void *context);
	void *context;
};

/* Whether --all was given. Options that contradict it are a usage error. */
bool each_module_wanted(void);

/*
 * Writes DIR/KEY.SUFFIX for each module of a canonical profile that has samples, and lists them on
 * cli_output() as "wrote KEY FILE" or "skipped KEY REASON". Dies if it wrote none.
 */
void each_module_write(const struct profile *profile, const struct module_writer *writer);
