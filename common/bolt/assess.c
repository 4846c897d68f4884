#include "bolt/assess.h"

#include "binary/blocks.h"
#include "bolt/runs.h"

#define HOT_SHARE 0.99

/* A function with all its parts. */
struct heat {
	double bytes_run, size, density, weight;
	bool movable;
};

static int densest_first(const void *left, const void *right)
{
	const struct heat *a = left, *b = right;

	return COMPARE(b->density, a->density);
}

/* Of the functions that it has moved, BOLT trusts those that it split and judges the rest anew. */
static void judge_moved(struct heat *heats, const struct code *code)
{
	struct blocks blocks = {0};

	ARRAY_EACH(function, code->functions->list) {
		struct heat *heat = &heats[function_index(code->functions, function)];

		if (heat->movable && heat->size == function->size) {
			blocks_find(&blocks, &code->survey, function);
			heat->movable = blocks.movable;
		}
	}
	blocks_release(&blocks);
}

/* The density of the function at which, going from the densest down, 99% of the branches are in. */
static double density_of(const struct code *code, const edge_list *edges,
			 const struct function_runs *runs)
{
	size_t count = code->functions->list.count, hot = 0;
	struct heat *heats = xcalloc(count, sizeof(*heats));
	double total = 0, reached = 0, density = 0;

	for (size_t i = 0; i < count; i++) {
		const struct function *function = &code->functions->list.items[i];
		struct heat *heat = &heats[code_home(code, function)];

		heat->bytes_run += runs[i].bytes;
		heat->size += function->size;
		heat->movable |= runs[i].movable;
	}
	if (code->bat.present)
		judge_moved(heats, code);
	ARRAY_EACH(edge, *edges)
		if (edge->from != PLACE_UNKNOWN)
			heats[place_function(edge->from)].weight += (double)edge->count;
	for (size_t i = 0; i < count; i++) {
		if (!heats[i].movable || !heats[i].bytes_run)
			continue;
		heats[i].density = heats[i].bytes_run / heats[i].size;
		total += heats[i].weight;
		heats[hot++] = heats[i];
	}
	qsort(heats, hot, sizeof(*heats), densest_first);
	for (size_t i = 0; i < hot && reached < HOT_SHARE * total; i++) {
		reached += heats[i].weight;
		density = heats[i].density;
	}
	free(heats);
	return density;
}

struct assessment profile_assess(const struct profile *profile, const struct target *target,
				 const struct functions *functions)
{
	struct code code;
	struct traces traces;
	edge_list edges = {0};

	code_load(&code, functions);
	traces_collect(&traces, profile, target, &code);
	edges_add_branches(&edges, &traces, &code);
	struct run_summary summary = edges_add_fall_throughs(&edges, &traces, &code);
	struct assessment assessment = {
		.branches = traces.branches.checked,
		.misplaced = traces.branches.misplaced,
		.runs = summary.runs,
		.mismatching = summary.mismatching,
		.out_of_range = summary.out_of_range,
		.density = density_of(&code, &edges, summary.functions),
	};

	free(summary.functions);
	ARRAY_RELEASE(edges);
	traces_release(&traces);
	code_release(&code);
	return assessment;
}
