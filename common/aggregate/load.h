/* From a tool's operands to one canonical profile. */
#pragma once

#include "aggregate/fold.h"

/* For the fold tools. Dies with the cause if the profile is empty. */
void profile_fold(struct profile *profile, char **operands, const struct fold *fold,
		  const struct fold_settings *settings);
/*
 * For the tools that take a profile. A recording is folded: into plain samples if it has no branch
 * stacks, or if those are the records that are `wanted`; and into call stacks only if those are.
 */
void profile_load(struct profile *profile, char **operands, enum record_type wanted,
		  const struct fold_settings *settings);
/* The same, but a recording goes to the `unwinder` unless it has no call chains. */
void profile_load_contexts(struct profile *profile, char **operands, const struct fold *unwinder,
			   const struct fold_settings *settings);
/* Reads one input that is counted already. A recording is refused, with the tool to use. */
void profile_read(struct input *in, enum input_format format, const struct fold_settings *settings,
		  struct profile *empty);
