/*
 * Options as the peers spell them: one dash or two, and "=0" to turn a switch off. Google's tools
 * also turn --name off with --noname.
 */
#pragma once

#include "cli/cli.h"

struct llvm_option {
	const struct cli_option *option; /* NULL if it is unknown */
	const char *value; /* NULL for a switch that is on, or an optional value that is absent */
};

/* Whether `value` is a switch's: 0, 1, true or false. */
bool llvm_value_is_switch(const char *value, bool *is_on);
/* These take the option at the front of `words`, with its value. */
struct llvm_option llvm_option_take(char ***words, const struct cli_option *options, size_t count);
struct llvm_option gflags_option_take(char ***words, const struct cli_option *options,
				      size_t count);
