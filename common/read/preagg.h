/* BOLT's pre-aggregated text, which perf2bolt reads with --pa. */
#pragma once

#include "base/input.h"
#include "model/profile.h"

bool preagg_recognize(struct span line);
/* Reads it into an empty profile. Dies on the first line that is wrong. */
void preagg_read(struct input *in, struct profile *profile);
