#include "resolve/pairs.h"

#include "base/search.h"
#include "base/sort.h"
#include "profile/record.h"

void pairs_append(pair_list *pairs, const struct pair *pair)
{
	size_t count = pairs->count;

	if (!count || pairs->items[count - 1].from != pair->from ||
	    pairs->items[count - 1].to != pair->to) {
		*ARRAY_PUSH(*pairs) = *pair;
		return;
	}
	struct pair *last = &pairs->items[count - 1];

	last->count = count_add(last->count, pair->count);
	last->mispredicts = count_add(last->mispredicts, pair->mispredicts);
}

static bool is_summed(const pair_list *pairs)
{
	ARRAY_EACH(pair, *pairs)
		if (!pair->count || (pair > pairs->items &&
				     (pair[-1].from == pair->from ? pair[-1].to >= pair->to
								  : pair[-1].from > pair->from)))
			return false;
	return true;
}

void pairs_sum(pair_list *pairs)
{
	if (is_summed(pairs))
		return;

	size_t count = pairs->count;
	struct sort_key *order = xreallocarray(NULL, count, sizeof(*order));
	pair_list summed = {0};

	for (size_t i = 0; i < count; i++)
		order[i] = (struct sort_key){pairs->items[i].from, i};
	sort_keys(order, count);
	ARRAY_RESERVE(summed, count);
	for (size_t first = 0, end = 0; first < count; first = end) {
		for (uint64_t from = order[first].key; end < count && order[end].key == from; end++)
			order[end].key = pairs->items[order[end].item].to;
		sort_keys(order + first, end - first);
		for (size_t i = first; i < end; i++) {
			const struct pair *pair = &pairs->items[order[i].item];

			if (pair->count || pair->mispredicts)
				pairs_append(&summed, pair);
		}
	}
	free(order);
	ARRAY_RELEASE(*pairs);
	*pairs = summed;
}

const struct pair *pairs_from(const pair_list *pairs, uint64_t start)
{
	size_t index = ARRAY_COUNT_BELOW(*pairs, from, start);

	return index < pairs->count && pairs->items[index].from == start ? &pairs->items[index]
									 : NULL;
}
