/* How the tools after the fold read their input. */
#pragma once

#include "base/cli.h"
#include "model/profile.h"

/* --input-format, --input-files, --skip-bad and --strict. */
extern const struct cli_option operand_options[];

/*
 * Sums the operands, or stdin, into a canonical profile. They are counted records, BOLT's
 * pre-aggregated text or llvm-profgen's stacks; a recording is refused with the tool to use.
 */
void profile_load(struct profile *profile, char **operands);
