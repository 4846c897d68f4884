/* Which unit or scope each address belongs to. */
#pragma once

#include "base/memory.h"

/* The addresses from `start` up to `end`. */
struct claim {
	uint64_t start, end;
	size_t owner;
};

typedef ARRAY(struct claim) claim_list;

/* Makes the claims sorted and disjoint. Where they overlap, the first or last owner wins. */
void claims_settle(claim_list *claims, bool last_wins);
/* After that. NULL if nobody claims the address. */
const struct claim *claims_find(const claim_list *claims, uint64_t vaddr);

/* The claim may be NULL. */
static inline bool claim_holds(const struct claim *claim, uint64_t vaddr)
{
	return claim && claim->start <= vaddr && vaddr < claim->end;
}

/* The same as claims_find(), but quick when `last`, which may be NULL, was found just before. */
static inline const struct claim *claims_find_after(const claim_list *claims,
						    const struct claim *last, uint64_t vaddr)
{
	if (claim_holds(last, vaddr))
		return last;
	if (last && last + 1 < claims->items + claims->count && claim_holds(last + 1, vaddr))
		return last + 1;
	return claims_find(claims, vaddr);
}
