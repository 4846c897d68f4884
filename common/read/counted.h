/* Counted records, as pa(5) gives them. */
#pragma once

#include "base/input.h"
#include "model/profile.h"

/* Adds every line of `in` to the profile. Dies on the first that is wrong. */
void counted_read(struct input *in, struct profile *profile);
