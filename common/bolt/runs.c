#include "bolt/runs.h"

#include "base/parallel.h"
#include "binary/blocks.h"

enum {
	RUNS_PER_TASK = 2048
};

/* One thread's state. */
struct walker {
	struct blocks blocks;
	ARRAY(uint64_t) crossings; /* by block: how often it fell into the next */
	edge_list edges;
	uint64_t mismatching;
	char apart[64]; /* from the next thread's cache line */
};

struct walk {
	const struct code *code;
	const struct trace *traces;
	ARRAY(struct sort_key) runs; /* a function's index and a trace's, in order */
	struct function_runs *functions;
	struct walker *walkers;
};

/* The blocks of a function that BOLT has moved. Each `last` is the block's start in the original.
 */
static void blocks_from_bat(struct blocks *blocks, const struct bat *bat,
			    const struct bat_function *moved)
{
	blocks->list.count = 0;
	blocks->movable = true;
	for (size_t i = 0; i < moved->entry_count; i++) {
		const struct bat_entry *entry = &bat->entries.items[moved->first_entry + i];

		if (!entry->is_branch)
			*ARRAY_PUSH(blocks->list) = (struct block){entry->output, entry->input};
	}
}

static void cross(struct walker *walker, size_t first, size_t last, uint64_t count)
{
	for (uint64_t *crossings = walker->crossings.items; first < last; first++)
		crossings[first] = count_add(crossings[first], count);
}

/* Starting a byte early puts the call that was returned to into the run. */
static void walk_moved(struct walker *walker, const struct trace *trace,
		       const struct function *function)
{
	uint64_t start = trace->to - trace->returns;

	if (start < function->vaddr || start >= trace->end)
		return;
	size_t first = blocks_up_to(&walker->blocks, (uint32_t)(start - function->vaddr));
	size_t last = blocks_up_to(&walker->blocks, (uint32_t)(trace->end - function->vaddr));

	if (first)
		cross(walker, first - 1, last - 1, trace->count);
}

/* Whether the trace is a return to the start of `block`, from the call that ends the one before. */
static bool continues_call(const struct trace *trace, const struct function *function,
			   const struct block *block)
{
	return trace->from != FROM_NO_BRANCH && !function_holds(function, trace->from) &&
	       trace->to - function->vaddr == block->start && block[-1].ends_in_call &&
	       (trace->returns || !block->is_entry);
}

/* Returns false, and counts nothing, if the code cannot run that way. */
static bool walk_blocks(struct walker *walker, const struct trace *trace,
			const struct function *function)
{
	const struct block *blocks = walker->blocks.list.items;
	size_t count = walker->blocks.list.count;
	size_t first = blocks_up_to(&walker->blocks, (uint32_t)(trace->to - function->vaddr));

	if (trace->to > trace->end || !first-- || !function_holds(function, trace->end))
		return function_is_plt(function) && trace->to <= trace->end;
	size_t last = first;

	for (; last + 1 < count && blocks[last + 1].start <= trace->end - function->vaddr; last++)
		if (!blocks[last].leads_on)
			return false;
	if (first && continues_call(trace, function, &blocks[first]))
		first--;
	cross(walker, first, last, trace->count);
	return true;
}

static void add_crossings(struct walker *walker, size_t home, bool moved)
{
	const struct block *blocks = walker->blocks.list.items;

	for (size_t i = 0; i + 1 < walker->blocks.list.count; i++) {
		uint32_t next = moved ? blocks[i + 1].last : (uint32_t)blocks[i + 1].start;

		if (walker->crossings.items[i])
			*ARRAY_PUSH(walker->edges) =
				(struct edge){place_make(home, blocks[i].last),
					      place_make(home, next), walker->crossings.items[i]};
	}
}

/* Takes all the runs of one function, and returns the index of the next run. */
static size_t walk_function(const struct walk *walk, struct walker *walker, size_t next)
{
	const struct code *code = walk->code;
	size_t index = walk->runs.items[next].key;
	const struct function *function = &code->functions->list.items[index];
	const struct bat_function *moved = bat_function_at(&code->bat, function->vaddr);
	double bytes = 0;

	if (moved)
		blocks_from_bat(&walker->blocks, &code->bat, moved);
	else
		blocks_find(&walker->blocks, &code->survey, function);
	ARRAY_RESERVE(walker->crossings, walker->blocks.list.count + 1);
	memset(walker->crossings.items, 0, walker->blocks.list.count * sizeof(uint64_t));
	for (; next < walk->runs.count && walk->runs.items[next].key == index; next++) {
		const struct trace *trace = &walk->traces[walk->runs.items[next].item];

		if (trace->end > trace->to)
			bytes += (double)trace->count * (double)(trace->end - trace->to);
		if (moved)
			walk_moved(walker, trace, function);
		else if (!walk_blocks(walker, trace, function))
			weight_add(&walker->mismatching, trace->count);
	}
	add_crossings(walker, code_home(code, function), moved);
	walk->functions[index] = (struct function_runs){bytes, walker->blocks.movable};
	return next;
}

/* A function belongs to the task that has its first run. */
static void walk_some(void *context, size_t task, unsigned thread)
{
	const struct walk *walk = context;
	size_t next = task * RUNS_PER_TASK, end = MIN(next + RUNS_PER_TASK, walk->runs.count);

	while (next && next < end && walk->runs.items[next].key == walk->runs.items[next - 1].key)
		next++;
	while (next < end)
		next = walk_function(walk, &walk->walkers[thread], next);
}

static void sort_runs(struct walk *walk, struct run_summary *summary, const struct traces *traces)
{
	const struct survey *survey = &walk->code->survey;

	ARRAY_RESERVE(walk->runs, traces->list.count);
	ARRAY_EACH(trace, traces->list) {
		if (trace->end == END_UNKNOWN)
			continue;
		const struct function *first = survey_function_at(survey, trace->to);
		const struct function *last = first && function_holds(first, trace->end)
						      ? first
						      : survey_function_at(survey, trace->end);

		weight_add(&summary->runs, trace->count);
		if (!first || !last)
			weight_add(&summary->out_of_range, trace->count);
		else if (first != last)
			weight_add(&summary->mismatching, trace->count);
		else
			*ARRAY_PUSH(walk->runs) =
				(struct sort_key){function_index(survey->functions, first),
						  (uint64_t)(trace - traces->list.items)};
	}
	sort_keys(walk->runs.items, walk->runs.count);
}

struct run_summary edges_add_fall_throughs(edge_list *edges, const struct traces *traces,
					   const struct code *code)
{
	unsigned width = parallel_width();
	struct run_summary summary = {
		.functions = xcalloc(code->functions->list.count, sizeof(*summary.functions))};
	struct walk walk = {.code = code,
			    .traces = traces->list.items,
			    .functions = summary.functions,
			    .walkers = xcalloc(width, sizeof(*walk.walkers))};

	sort_runs(&walk, &summary, traces);
	parallel_for((walk.runs.count + RUNS_PER_TASK - 1) / RUNS_PER_TASK, walk_some, &walk);
	for (struct walker *walker = walk.walkers; walker < walk.walkers + width; walker++) {
		ARRAY_EACH(edge, walker->edges)
			*ARRAY_PUSH(*edges) = *edge;
		weight_add(&summary.mismatching, walker->mismatching);
		blocks_release(&walker->blocks);
		ARRAY_RELEASE(walker->crossings);
		ARRAY_RELEASE(walker->edges);
	}
	free(walk.walkers);
	ARRAY_RELEASE(walk.runs);
	return summary;
}
