/* The command line. One table of options drives both parsing and --help. */
#pragma once

#include <stdio.h>

#include "base/memory.h"

/* A table of options ends with a zeroed one. */
struct cli_option {
	char letter; /* or 0 */
	const char *name;
	const char *value_name; /* NULL for a flag; in LLVM's syntax, "[FILE]" is optional */
	void (*set)(void *target, const char *value);
	void *target;
	const char *help;
};

struct settings;

struct cli {
	const char *name;
	const char *synopsis; /* what follows the name */
	const char *summary;
	const char *example;
	const struct cli_option *options; /* the tool's own, or NULL */
	/* Groups from cli/options.h. -o, -q, -j, --timings, --help and --version come without
	 * asking. */
	void (*shared[6])(struct settings *settings);
	struct settings *settings;
	enum {
		SYNTAX_GNU,
		SYNTAX_COMMAND, /* the options after the first operand are not the tool's */
		SYNTAX_LLVM,
		SYNTAX_GFLAGS,
	} syntax;
	bool stands_in; /* for a peer of the same name, which gets what this one cannot do */
};

/* Setters, each with the type of its target. A flag has a value only when it is turned off. */
void cli_set_flag(void *target, const char *value);	/* bool */
void cli_clear_flag(void *target, const char *value);	/* bool, with the opposite meaning */
void cli_set_string(void *target, const char *value);	/* const char * */
void cli_add_string(void *target, const char *value);	/* string_list */
void cli_set_count(void *target, const char *value);	/* uint64_t, decimal */
void cli_set_positive(void *target, const char *value); /* the same, above 0 */
void cli_set_size(void *target, const char *value);    /* uint64_t; 4K, 2MB, 1GiB are powers of 2 */
void cli_set_address(void *target, const char *value); /* uint64_t, decimal or 0x hex */
void cli_set_percent(void *target, const char *value); /* double, 0 to 100 */
/* These have no target. */
void cli_set_output(void *target, const char *value);
void cli_set_timings(void *target, const char *value);
void cli_ignore(void *target, const char *value);
/* Its target is the one value that is supported; for a switch, "0" or "1". */
void cli_require(void *target, const char *value);

/* Rows for a peer's options: one that changes no profile, and one that we take at one value. */
#define CLI_IGNORED(name, value_name)                            \
	{                                                        \
		0, name, value_name, cli_ignore, NULL, "ignored" \
	}
#define CLI_ONLY(name, value_name, only)                                          \
	{                                                                         \
		0, name, value_name, cli_require, (char *)(only), "only as " only \
	}

/* A usage error; but a stand-in hands the command over, if its peer is installed. */
noreturn void cli_unsupported(const char *format, ...) PRINTF_LIKE(1);
/* For setters: the value of the option being parsed is not `expected`, such as "a pid". */
noreturn void cli_reject(const char *value, const char *expected);
/* For setters: a number within the bounds, which `unit` may follow. */
double cli_number_between(const char *value, const char *unit, double least, double most,
			  const char *expected);
/* For setters: the index of the row that `value` names. Names lie `stride` bytes apart. */
size_t cli_choose(const char *value, const char *const *first_name, size_t count, size_t stride);
#define CLI_CHOOSE(value, names) cli_choose(value, names, COUNT_OF(names), sizeof(*(names)))

/* For shared groups: copies a table into the options that are being parsed. */
void cli_add(const struct cli_option *table);
/* Returns the operands, which end with NULL. */
char **cli_parse(const struct cli *cli, int argc, char **argv);
void cli_refuse_operands(char **operands);
/* Where the result goes: stdout, or what becomes the -o file at cli_finish(). */
FILE *cli_output(void);
/* The value of -o, or NULL. */
const char *cli_output_path(void);
/* Completes the output and prints --timings. Returns main's status. */
int cli_finish(void);
