/* How the tools after the fold read their input. */
#pragma once

#include "model/profile.h"
#include "read/format.h"
#include "read/operands.h"

/* Reads one input, of format_of(in, FORMAT_COUNTED), into an empty profile. */
void profile_read(struct input *in, enum format format, struct profile *profile);

/*
 * Sums the operands, or stdin, into a canonical profile. They are counted records, BOLT's
 * pre-aggregated text or llvm-profgen's stacks; a recording is refused with the tool to use.
 */
void profile_load(struct profile *profile, char **operands);
