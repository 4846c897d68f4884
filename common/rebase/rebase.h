/* Moves what a profile says of some builds of a program onto another build of it. */
#pragma once

#include "rebase/old_builds.h"

/* Leaves the profile canonical. Tallies each build's `fates`, and releases its `resolved`. */
void profile_rebase(struct profile *profile, const old_builds *olds, struct binary *new);
