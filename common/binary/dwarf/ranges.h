/* The stretches of code that a DIE covers. */
#pragma once

#include "binary/dwarf/claims.h"
#include "binary/dwarf/die.h"

/* Claims each for `owner`, but those below `lowest_code`: the linker has discarded them. */
void die_claim_ranges(const struct die *die, claim_list *claims, size_t owner,
		      uint64_t lowest_code);
