/* The command line. One table of options drives both parsing and --help. */
#pragma once

#include <stdio.h>

#include "base/memory.h"

/* A table of options ends with a zeroed one. */
struct cli_option {
	char letter; /* or 0 */
	const char *name;
	const char *value_name; /* NULL for a flag */
	void (*set)(void *target, const char *value);
	void *target;
	const char *help;
};

struct cli {
	const char *name;
	const char *synopsis; /* what follows the name */
	const char *summary;
	const char *example;
	/* -o, -q, -j, --timings, --help and --version come without asking. */
	const struct cli_option *tables[8];
};

typedef ARRAY(const char *) string_list;

/* The target of cli_set_choice: `chosen` indexes `names`, which ends with NULL. */
struct cli_choice {
	const char *const *names;
	int chosen;
};

/* Setters, each with the type of its target. */
void cli_set_flag(void *target, const char *value);    /* bool */
void cli_set_string(void *target, const char *value);  /* const char * */
void cli_add_string(void *target, const char *value);  /* string_list */
void cli_set_count(void *target, const char *value);   /* uint64_t, decimal */
void cli_set_size(void *target, const char *value);    /* uint64_t; 4K, 2MB, 1GiB are powers of 2 */
void cli_set_address(void *target, const char *value); /* uint64_t, decimal or 0x hex */
void cli_set_percent(void *target, const char *value); /* double, 0 to 100 */
void cli_set_choice(void *target, const char *value);  /* struct cli_choice */

/* For setters: the value of the option being parsed is not `expected`, such as "a pid". */
noreturn void cli_reject(const char *value, const char *expected);

/* Returns the operands, which end with NULL. */
char **cli_parse(const struct cli *cli, int argc, char **argv);
/* Where the result goes: stdout, or what becomes the -o file at cli_finish(). */
FILE *cli_output(void);
/* The value of -o, or NULL. */
const char *cli_output_path(void);
/* Completes the output and prints --timings. Returns main's status. */
int cli_finish(void);
