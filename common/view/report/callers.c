#include "view/report/callers.h"

#include "base/sort.h"
#include "view/call_paths.h"

/* One function's calls of another. */
struct call_count {
	uint64_t count;
	uint32_t caller, callee;
	const struct call_path *last_path; /* that it was counted in */
};

struct counting {
	struct call_summary *summary;
	uint32_t *function_of_site;
	ARRAY(struct call_count) calls;
	struct map call_numbers; /* from both ends to 1 + the number */
};

static uint32_t function_number(struct call_summary *summary, struct hot_function hot)
{
	uint64_t *number = map_insert(&summary->numbers, hot_function_key(&hot));

	if (!*number) {
		*ARRAY_PUSH(summary->functions) =
			(struct stacked_function){.image = hot.image, .function = hot.function};
		*number = summary->functions.count;
	}
	return (uint32_t)(*number - 1);
}

static void count_call(struct counting *counting, uint32_t caller, uint32_t callee,
		       const struct call_path *path)
{
	uint64_t *number = map_insert(&counting->call_numbers, (uint64_t)caller << 32 | callee);

	if (!*number) {
		*ARRAY_PUSH(counting->calls) =
			(struct call_count){.caller = caller, .callee = callee};
		*number = counting->calls.count;
	}
	struct call_count *call = &counting->calls.items[*number - 1];

	weight_add(&call->count, call->last_path == path ? 0 : path->count);
	call->last_path = path;
}

static void count_path(struct counting *counting, const struct call_path *path,
		       const uint32_t *sites)
{
	for (size_t i = 0; i < path->depth; i++) {
		uint32_t number = counting->function_of_site[sites[i]];
		uint32_t caller = i ? counting->function_of_site[sites[i - 1]] : number;
		struct stacked_function *function = &counting->summary->functions.items[number];

		weight_add(&function->inclusive, function->last_path == path ? 0 : path->count);
		weight_add(&function->self, i + 1 == path->depth ? path->count : 0);
		if (!function->image && i + 2 == path->depth)
			weight_add(&counting->summary->lost_callers, path->count);
		function->last_path = path;
		if (caller != number)
			count_call(counting, caller, number, path);
	}
}

static void rank(struct call_summary *summary)
{
	for (uint32_t number = 0; number < summary->functions.count; number++) {
		struct stacked_function *function = &summary->functions.items[number];

		ARRAY_SORT_BY_LARGEST(function->callers, count);
		*ARRAY_PUSH(summary->by_inclusive) =
			(struct caller){.count = function->inclusive, .number = number};
	}
	ARRAY_SORT_BY_LARGEST(summary->by_inclusive, count);
}

void call_summary_init(struct call_summary *summary, const struct view *view)
{
	struct counting counting = {.summary = summary};
	struct call_paths paths = {0};

	call_paths_add_stacks(&paths, view);
	counting.function_of_site = xcalloc(paths.sites.count, sizeof(*counting.function_of_site));
	for (size_t i = 0; i < paths.sites.count; i++)
		counting.function_of_site[i] =
			function_number(summary, view_function_at(view, paths.sites.items[i]));
	ARRAY_EACH(path, paths.list)
		count_path(&counting, path, call_path_sites(&paths, path));
	ARRAY_EACH(call, counting.calls)
		*ARRAY_PUSH(summary->functions.items[call->callee].callers) =
			(struct caller){.count = call->count, .number = call->caller};
	rank(summary);
	ARRAY_RELEASE(counting.calls);
	map_release(&counting.call_numbers);
	free(counting.function_of_site);
	call_paths_release(&paths);
}

const struct stacked_function *call_summary_find(const struct call_summary *summary,
						 const struct hot_function *hot)
{
	const uint64_t *number = map_find(&summary->numbers, hot_function_key(hot));

	return number ? &summary->functions.items[*number - 1] : NULL;
}
