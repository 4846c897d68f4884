#include "bolt/runs.h"

#include "base/parallel.h"
#include "binary/blocks.h"

enum {
	FUNCTIONS_PER_TASK = 64
};

/* One thread's state. */
struct walker {
	struct blocks blocks;
	ARRAY(uint64_t) crossings; /* by block: how often it fell into the next */
	edge_list edges;
	uint64_t runs, mismatching, out_of_range;
	char apart[64]; /* from the next thread's cache line */
};

struct walk {
	const struct code *code;
	const struct trace *traces;
	size_t *order; /* the indexes of the traces, by their `function` */
	size_t *ends;  /* by function number, where its traces end in `order` */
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

/* Whether the trace has a run that stays in `function`. Accounts for any other run. */
static bool stays_in(struct walker *walker, const struct code *code, const struct trace *trace,
		     const struct function *function)
{
	if (trace->end == END_UNKNOWN)
		return false;
	weight_add(&walker->runs, trace->count);
	if (function && function_holds(function, trace->end))
		return true;
	const struct function *last =
		function ? survey_function_at(&code->survey, trace->end) : NULL;

	if (!last)
		weight_add(&walker->out_of_range, trace->count);
	else if (last != function)
		weight_add(&walker->mismatching, trace->count);
	return last && last == function;
}

static void walk_function(const struct walk *walk, struct walker *walker, size_t index)
{
	const struct code *code = walk->code;
	const struct function *function = &code->functions->list.items[index];
	const struct bat_function *moved = bat_function_at(&code->bat, function->vaddr);
	double bytes = 0;

	if (moved)
		blocks_from_bat(&walker->blocks, &code->bat, moved);
	else
		blocks_find(&walker->blocks, &code->survey, function);
	ARRAY_RESERVE(walker->crossings, walker->blocks.list.count + 1);
	memset(walker->crossings.items, 0, walker->blocks.list.count * sizeof(uint64_t));
	for (size_t i = walk->ends[index]; i < walk->ends[index + 1]; i++) {
		const struct trace *trace = &walk->traces[walk->order[i]];

		if (!stays_in(walker, code, trace, function))
			continue;
		if (trace->end > trace->to)
			bytes += (double)trace->count * (double)(trace->end - trace->to);
		if (moved)
			walk_moved(walker, trace, function);
		else if (!walk_blocks(walker, trace, function))
			weight_add(&walker->mismatching, trace->count);
	}
	add_crossings(walker, code_home(code, function), moved);
	walk->functions[index] = (struct function_runs){bytes, walker->blocks.movable};
}

static void walk_some(void *context, size_t task, unsigned thread)
{
	const struct walk *walk = context;
	size_t first = task * FUNCTIONS_PER_TASK, count = walk->code->functions->list.count;

	for (size_t i = first; i < MIN(first + FUNCTIONS_PER_TASK, count); i++)
		if (walk->ends[i] < walk->ends[i + 1])
			walk_function(walk, &walk->walkers[thread], i);
}

static void group_by_function(struct walk *walk, const struct traces *traces)
{
	size_t groups = walk->code->functions->list.count + 1, total = 0;

	walk->order = xreallocarray(NULL, traces->list.count, sizeof(*walk->order));
	walk->ends = xcalloc(groups, sizeof(*walk->ends));
	ARRAY_EACH(trace, traces->list)
		walk->ends[trace->function]++;
	for (size_t i = 0; i < groups; i++) {
		total += walk->ends[i];
		walk->ends[i] = total - walk->ends[i];
	}
	for (size_t i = 0; i < traces->list.count; i++)
		walk->order[walk->ends[walk->traces[i].function]++] = i;
}

static void gather(struct run_summary *summary, edge_list *edges, struct walker *walker)
{
	ARRAY_EACH(edge, walker->edges)
		*ARRAY_PUSH(*edges) = *edge;
	weight_add(&summary->runs, walker->runs);
	weight_add(&summary->mismatching, walker->mismatching);
	weight_add(&summary->out_of_range, walker->out_of_range);
	blocks_release(&walker->blocks);
	ARRAY_RELEASE(walker->crossings);
	ARRAY_RELEASE(walker->edges);
}

struct run_summary edges_add_fall_throughs(edge_list *edges, const struct traces *traces,
					   const struct code *code)
{
	size_t count = code->functions->list.count;
	unsigned width = parallel_width();
	struct run_summary summary = {.functions = xcalloc(count, sizeof(*summary.functions))};
	struct walk walk = {.code = code,
			    .traces = traces->list.items,
			    .functions = summary.functions,
			    .walkers = xcalloc(width, sizeof(*walk.walkers))};

	group_by_function(&walk, traces);
	for (size_t i = 0; i < walk.ends[0]; i++)
		stays_in(walk.walkers, code, &walk.traces[walk.order[i]], NULL);
	parallel_for((count + FUNCTIONS_PER_TASK - 1) / FUNCTIONS_PER_TASK, walk_some, &walk);
	for (unsigned i = 0; i < width; i++)
		gather(&summary, edges, &walk.walkers[i]);
	free(walk.walkers);
	free(walk.order);
	free(walk.ends);
	return summary;
}
