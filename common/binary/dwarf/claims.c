#include "binary/dwarf/claims.h"

#include "base/search.h"
#include "base/sort.h"

/* Drops the claims that have ended by `vaddr`, and returns the strongest of the rest. */
static const struct claim *strongest_open(claim_list *open, uint64_t vaddr, bool last_wins)
{
	const struct claim *best = NULL;

	for (size_t i = 0; i < open->count;) {
		struct claim *claim = &open->items[i];

		if (claim->end <= vaddr) {
			*claim = open->items[--open->count];
			continue;
		}
		if (!best || (claim->owner > best->owner) == last_wins)
			best = claim;
		i++;
	}
	return best;
}

void claims_settle(claim_list *claims, bool last_wins)
{
	claim_list open = {0}, settled = {0};
	size_t next = 0;

	ARRAY_SORT_BY(*claims, start);
	for (uint64_t at = 0; at != UINT64_MAX;) {
		while (next < claims->count && claims->items[next].start <= at)
			*ARRAY_PUSH(open) = claims->items[next++];

		const struct claim *best = strongest_open(&open, at, last_wins);
		uint64_t end = next < claims->count ? claims->items[next].start : UINT64_MAX;

		if (best) {
			end = MIN(end, best->end);
			*ARRAY_PUSH(settled) = (struct claim){at, end, best->owner};
		}
		at = end;
	}
	ARRAY_RELEASE(open);
	ARRAY_RELEASE(*claims);
	*claims = settled;
}

const struct claim *claims_find(const claim_list *claims, uint64_t vaddr)
{
	const struct claim *claim = ARRAY_FLOOR(*claims, start, vaddr);

	return claim && vaddr < claim->end ? claim : NULL;
}
