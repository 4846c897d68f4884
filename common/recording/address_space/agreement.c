#include "recording/address_space/agreement.h"

enum {
	AGREEING_PROCESS_LIMIT = 1024,
};

void agreement_release(struct agreement *agreement)
{
	ARRAY_EACH(space, agreement->spaces)
		address_space_release(space);
	ARRAY_RELEASE(agreement->spaces);
	mapping_tree_release(&agreement->settled);
	*agreement = (struct agreement){0};
}

void agreement_update(struct agreement *agreement, const struct tasks *tasks)
{
	/* The last samples of a lone process can follow its exit. */
	if (agreement->is_current || !tasks->live.count)
		return;
	if (tasks->live.count > AGREEING_PROCESS_LIMIT)
		die("the samples have no pid, and there are over %d processes; add pid to 'perf script "
		    "-F'",
		    AGREEING_PROCESS_LIMIT);
	agreement_release(agreement);
	ARRAY_EACH(process, tasks->live) {
		struct address_space *code = address_space_share((*process)->code);

		if (!code)
			continue;
		*ARRAY_PUSH(agreement->spaces) = code;
		agreement->offset_limit = MAX(agreement->offset_limit, code->offset_limit);
	}
	agreement->is_current = true;
}

/* The mapping at `address`, or the gap between two. */
static struct mapping stretch_at(const struct address_space *space, uint64_t address)
{
	const struct mapping *next = address_space_seek(space, address);

	if (next && next->start <= address)
		return *next;
	const struct mapping *before = mapping_tree_before(space->mappings, address);

	return (struct mapping){.start = before ? before->end : 0,
				.end = next ? next->start : UINT64_MAX,
				.region = REGION_VACANT};
}

/* Works out the stretch around `address` within which no process's mappings start or end. */
static void settle(struct agreement *agreement, uint64_t address)
{
	struct mapping agreed = {.region = REGION_VACANT};
	uint64_t start = 0, end = UINT64_MAX;

	ARRAY_EACH(space, agreement->spaces) {
		struct mapping own = stretch_at(*space, address);

		start = MAX(start, own.start);
		end = MIN(end, own.end);
		if (agreed.region == REGION_VACANT)
			agreed = own;
		else if (own.region != REGION_VACANT && !mappings_agree(&own, &agreed))
			agreed = (struct mapping){.region = REGION_DISPUTED};
	}
	agreed.start = start;
	agreed.end = end;
	mapping_tree_put(&agreement->settled, &agreed);
}

const struct mapping *agreement_find(struct agreement *agreement, uint64_t address)
{
	if (agreement->spaces.count == 1)
		return address_space_find(agreement->spaces.items[0], address);
	const struct mapping *found = mapping_tree_find(agreement->settled, address);

	/* No stretch can hold the very last address. */
	if (!found && address != UINT64_MAX) {
		settle(agreement, address);
		found = mapping_tree_find(agreement->settled, address);
	}
	return found && found->region != REGION_VACANT ? found : NULL;
}

const struct mapping *agreement_find_named(const struct agreement *agreement, struct span path)
{
	const struct mapping *found = NULL;

	ARRAY_EACH(space, agreement->spaces) {
		const struct mapping *own = address_space_find_named(*space, path);

		if (own && found && own->module != found->module)
			return NULL;
		if (own)
			found = own;
	}
	return found;
}
