/* Counts for the new version of a function: as near to the old ones as its control flow allows. */
#pragma once

#include "rebase/flow_counts.h"
#include "rebase/matching.h"

/* `new` starts at zero. */
void flow_repair(struct flow_counts *new, const struct flow_counts *old,
		 const struct matching *matching);
