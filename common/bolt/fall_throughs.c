#include "bolt/fall_throughs.h"

#include "base/parallel.h"

enum {
	FUNCTIONS_PER_TASK = 64
};

/* One thread's state. */
struct walker {
	struct blocks blocks;
	ARRAY(uint64_t) crossings; /* by block: how often it fell into the next */
	pair_list edges;
	uint64_t ranges, mismatching, skipped, out_of_range;
	char apart[64]; /* from the next thread's cache line */
};

struct walk {
	const struct bolt_code *code;
	const struct trace *traces;
	const struct arrival *arrivals;
	size_t *order; /* the indexes of the traces, by the function that they arrive in */
	size_t *ends;  /* by function number, where its traces end in `order` */
	struct function_heat *functions;
	struct walker *walkers;
};

/* The blocks of a function that BOLT has moved. Each `last` is its start in the original. */
static void blocks_from_bat(struct blocks *blocks, const struct bat *bat,
			    const struct bat_function *moved)
{
	blocks->list.count = 0;
	blocks->is_simple = true;
	for (size_t i = 0; i < moved->entry_count; i++) {
		const struct bat_entry *entry = &bat->entries.items[moved->first_entry + i];

		if (!entry->is_branch)
			*ARRAY_PUSH(blocks->list) =
				(struct block){.start = entry->output, .last = entry->input};
	}
}

static void cross(struct walker *walker, size_t first, size_t last, uint64_t count)
{
	for (uint64_t *crossings = walker->crossings.items; first < last; first++)
		crossings[first] = count_add(crossings[first], count);
}

/* As BoltAddressTranslation::getFallthroughsInTrace(). A byte earlier takes in the call. */
static void walk_moved(struct walker *walker, const struct trace *trace, bool is_return,
		       const struct function *function)
{
	uint64_t start = trace->to - is_return;

	if (start < function->vaddr || start >= trace->end)
		return;
	size_t first = blocks_up_to(&walker->blocks, (uint32_t)(start - function->vaddr));
	size_t last = blocks_up_to(&walker->blocks, (uint32_t)(trace->end - function->vaddr));

	if (first)
		cross(walker, first - 1, last - 1, trace->count);
}

/* Whether the trace is a return to the start of `block`, from the call that ends the one before. */
static bool continues_call(const struct trace *trace, bool is_return,
			   const struct function *function, const struct block *block)
{
	return trace->kind != KIND_NONE && !function_holds(function, trace->from) &&
	       trace->to - function->vaddr == block->start && block[-1].ends_in_call &&
	       (is_return || !block->is_entry);
}

/* As DataAggregator::getFallthroughsInTrace(). Counts nothing if the code cannot run that way. */
static bool walk_blocks(struct walker *walker, const struct trace *trace, bool is_return,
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
	if (first && continues_call(trace, is_return, function, &blocks[first]))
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
			pairs_add(&walker->edges, bolt_location_make(home, blocks[i].last),
				  bolt_location_make(home, next), walker->crossings.items[i]);
	}
}

/* Whether the trace has a range that stays in `function`. Accounts for any other range. */
static bool stays_in(struct walker *walker, const struct bolt_code *code, const struct trace *trace,
		     const struct function *function)
{
	if (!trace->has_range)
		return false;
	weight_add(&walker->ranges, trace->count);
	if (function && function_holds(function, trace->end))
		return true;
	const struct function *last = function ? bolt_function_at(code, trace->end) : NULL;

	if (!last)
		weight_add(&walker->out_of_range, trace->count);
	else if (last != function)
		weight_add(&walker->mismatching, trace->count);
	return last && last == function;
}

static void walk_function(const struct walk *walk, struct walker *walker, size_t index)
{
	const struct bolt_code *code = walk->code;
	const struct function *function = &code->functions->list.items[index];
	const struct bat_function *moved = bat_function_at(&code->bat, function->vaddr);
	double bytes = 0;

	if (moved)
		blocks_from_bat(&walker->blocks, &code->bat, moved);
	else
		bolt_blocks_find(&walker->blocks, code, function);
	ARRAY_RESERVE(walker->crossings, walker->blocks.list.count + 1);
	memset(walker->crossings.items, 0, walker->blocks.list.count * sizeof(uint64_t));
	for (size_t i = walk->ends[index]; i < walk->ends[index + 1]; i++) {
		const struct trace *trace = &walk->traces[walk->order[i]];
		bool is_return = walk->arrivals[walk->order[i]].is_return;

		if (!stays_in(walker, code, trace, function))
			continue;
		if (trace->end > trace->to)
			bytes += (double)trace->count * (double)(trace->end - trace->to);
		if (moved) {
			walk_moved(walker, trace, is_return, function);
		} else if (!walk_blocks(walker, trace, is_return, function)) {
			weight_add(&walker->mismatching, trace->count);
			if (!walker->blocks.list.count && trace->to <= trace->end)
				weight_add(&walker->skipped, trace->count);
		}
	}
	add_crossings(walker, bolt_home(code, function), moved);
	walk->functions[index] = (struct function_heat){bytes, walker->blocks.is_simple};
}

static void walk_some(void *context, size_t first, size_t end, unsigned thread)
{
	const struct walk *walk = context;

	for (size_t i = first; i < end; i++)
		if (walk->ends[i] < walk->ends[i + 1])
			walk_function(walk, &walk->walkers[thread], i);
}

static void group_by_function(struct walk *walk, size_t count)
{
	size_t groups = walk->code->functions->list.count + 1, total = 0;

	walk->order = xreallocarray(NULL, count, sizeof(*walk->order));
	walk->ends = xcalloc(groups, sizeof(*walk->ends));
	for (size_t i = 0; i < count; i++)
		walk->ends[walk->arrivals[i].function]++;
	for (size_t i = 0; i < groups; i++) {
		total += walk->ends[i];
		walk->ends[i] = total - walk->ends[i];
	}
	for (size_t i = 0; i < count; i++)
		walk->order[walk->ends[walk->arrivals[i].function]++] = i;
}

static void gather(struct range_summary *summary, pair_list *edges, struct walker *walker)
{
	ARRAY_APPEND(*edges, walker->edges);
	weight_add(&summary->ranges, walker->ranges);
	weight_add(&summary->mismatching, walker->mismatching);
	weight_add(&summary->skipped, walker->skipped);
	weight_add(&summary->out_of_range, walker->out_of_range);
	blocks_release(&walker->blocks);
	ARRAY_RELEASE(walker->crossings);
	ARRAY_RELEASE(walker->edges);
}

struct range_summary edges_add_fall_throughs(pair_list *edges, const trace_list *traces,
					     const struct arrival *arrivals,
					     const struct bolt_code *code)
{
	size_t count = code->functions->list.count;
	unsigned width = parallel_width();
	struct range_summary summary = {.functions = xcalloc(count, sizeof(*summary.functions))};
	struct walk walk = {.code = code,
			    .traces = traces->items,
			    .arrivals = arrivals,
			    .functions = summary.functions,
			    .walkers = xcalloc(width, sizeof(*walk.walkers))};

	group_by_function(&walk, traces->count);
	for (size_t i = 0; i < walk.ends[0]; i++)
		stays_in(walk.walkers, code, &walk.traces[walk.order[i]], NULL);
	parallel_ranges(count, FUNCTIONS_PER_TASK, walk_some, &walk);
	for (unsigned i = 0; i < width; i++)
		gather(&summary, edges, &walk.walkers[i]);
	free(walk.walkers);
	free(walk.order);
	free(walk.ends);
	return summary;
}
