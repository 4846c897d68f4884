#include "bolt/assess.h"

#include "base/sort.h"
#include "bolt/fall_throughs.h"

#define HOT_SHARE 0.99

/* A function with all its parts. */
struct heat {
	double bytes_run, size, density, weight;
	bool is_simple;
};

/* Of the functions that it has moved, BOLT trusts those that it split and judges the rest anew. */
static void judge_moved(struct heat *heats, const struct bolt_code *code)
{
	struct blocks blocks = {0};

	ARRAY_EACH(function, code->functions->list) {
		struct heat *heat = &heats[function_index(code->functions, function)];

		if (heat->is_simple && heat->size == function->size) {
			bolt_blocks_find(&blocks, code, function);
			heat->is_simple = blocks.is_simple;
		}
	}
	blocks_release(&blocks);
}

/* As PrintProgramStats: that of the function which, from the densest down, brings in 99%. */
static double density_of(const struct bolt_code *code, const pair_list *edges,
			 const struct function_heat *ranges)
{
	size_t count = code->functions->list.count, hot = 0;
	struct heat *heats = xcalloc(count, sizeof(*heats));
	double total = 0, reached = 0, density = 0;

	for (size_t i = 0; i < count; i++) {
		const struct function *function = &code->functions->list.items[i];
		struct heat *heat = &heats[bolt_home(code, function)];

		heat->bytes_run += ranges[i].bytes;
		heat->size += function->size;
		heat->is_simple |= ranges[i].is_simple;
	}
	if (code->bat.present)
		judge_moved(heats, code);
	ARRAY_EACH(edge, *edges)
		if (edge->from != BOLT_LOCATION_UNKNOWN)
			heats[bolt_location_function(edge->from)].weight += (double)edge->count;
	for (size_t i = 0; i < count; i++) {
		if (!heats[i].is_simple || !heats[i].bytes_run)
			continue;
		heats[i].density = heats[i].bytes_run / heats[i].size;
		total += heats[i].weight;
		heats[hot++] = heats[i];
	}
	sort_items(heats, hot, sizeof(*heats), offsetof(struct heat, density), true);
	for (size_t i = 0; i < hot && reached < HOT_SHARE * total; i++) {
		reached += heats[i].weight;
		density = heats[i].density;
	}
	free(heats);
	return density;
}

struct assessment profile_assess(const struct resolved_profile *resolved)
{
	const trace_list *traces = &resolved->traces[RECORD_TRACE];
	struct bolt_code code;
	pair_list edges = {0};

	bolt_code_init(&code, resolved->binary);

	struct arrival *arrivals = arrivals_find(traces, &code);

	edges_add_branches(&edges, traces, arrivals, &code);

	struct range_summary summary = edges_add_fall_throughs(&edges, traces, arrivals, &code);
	struct assessment assessment = {
		.mismatching = summary.mismatching,
		.skipped = summary.skipped,
		.density = density_of(&code, &edges, summary.functions),
	};

	ARRAY_EACH(record, resolved->profile->records)
		if (record->type == RECORD_TRACE && record->range != RANGE_UNKNOWN)
			weight_add(&assessment.ranges, record->count);
	assessment.out_of_range = assessment.ranges - summary.ranges + summary.out_of_range;
	free(summary.functions);
	free(arrivals);
	ARRAY_RELEASE(edges);
	bolt_code_release(&code);
	return assessment;
}
