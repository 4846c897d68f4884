/*
 * The code of all live processes at once, for samples with no pid. It is worked out only around
 * the addresses that are asked for, so a change costs the same however many mappings there are.
 */
#pragma once

#include "recording/address_space/tasks.h"

/* It starts zeroed. */
struct agreement {
	bool is_current; /* to be cleared when a process or its code changes */
	ARRAY(struct address_space *) spaces;
	uint64_t offset_limit;	      /* the highest of theirs */
	struct mapping_tree *settled; /* the stretches that have been worked out */
};

/* Brings it up to date, if it is not. Dies if there are too many processes. */
void agreement_update(struct agreement *agreement, const struct tasks *tasks);
/* NULL if no process has code there, and REGION_DISPUTED if they differ. Good until an update. */
const struct mapping *agreement_find(struct agreement *agreement, uint64_t address);
/* NULL if no process has that file, or if they have different builds of it. */
const struct mapping *agreement_find_named(const struct agreement *agreement, struct span path);
void agreement_release(struct agreement *agreement);
