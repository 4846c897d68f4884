/* pa-brstack's fold: branch stacks to traces. */
#pragma once

#include "fold/fold.h"

extern const struct fold branch_fold;
/* --kernel and --skylake. */
extern const struct cli_option branch_options[];
