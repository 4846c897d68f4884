/* What a fold's tallies mean for the user. */
#pragma once

#include "fold/fold.h"

/* Warns of the samples that one input lost. Dies if it is useless and --strict or --skip-bad is on.
 */
void verdict_on_input(const struct fold *fold, const struct profile *part, const char *name,
		      bool is_one_of_many);
/* Dies with the cause if the profile has no records, unless --allow-empty. */
void verdict_on_whole(const struct fold *fold, const struct profile *profile);
