#include "view/execution.h"

#include "base/sort.h"
#include "base/timing.h"

const char *const measure_names[MEASURES] = {
	[MEASURE_BYTES] = "bytes executed",
	[MEASURE_SAMPLES] = "samples",
	[MEASURE_BRANCHES] = "branches",
	[MEASURE_LOADS] = "loads",
};

static enum measure record_measure(const struct record *record)
{
	switch (record->type) {
	case RECORD_TRACE:
		return record->run == RUN_TO_END ? MEASURE_BYTES : MEASURE_BRANCHES;
	case RECORD_CONTEXT:
		return record->kind == KIND_RANGE ? MEASURE_BYTES : MEASURE_BRANCHES;
	case RECORD_IP:
		return MEASURE_SAMPLES;
	default:
		return MEASURE_LOADS;
	}
}

static enum measure profile_measure(const struct profile *profile)
{
	enum measure best = MEASURE_LOADS;

	ARRAY_EACH(record, profile->records)
		best = MIN(best, record_measure(record));
	return best;
}

uint32_t record_run(const struct record *record, enum measure measure, struct code_run *run)
{
	if (record_measure(record) != measure || !record->count)
		return MODULE_NONE;
	if (measure == MEASURE_SAMPLES || measure == MEASURE_LOADS) {
		*run = (struct code_run){record->from, record->from, record->count};
		return record->from_module;
	}
	if (measure == MEASURE_BRANCHES)
		*run = (struct code_run){record->to, record->to, record->count};
	else if (record->type == RECORD_CONTEXT)
		*run = (struct code_run){record->from, record->to, record->count};
	else
		*run = (struct code_run){record->to, record->end, record->count};
	return run->start <= run->end ? record->to_module : MODULE_NONE;
}

int code_run_compare(const void *left, const void *right)
{
	const struct code_run *a = left, *b = right;

	return a->start != b->start ? COMPARE(a->start, b->start) : COMPARE(a->end, b->end);
}

static void sum_runs(struct image *image)
{
	struct code_run *runs = image->runs.items;
	size_t kept = 0;

	ARRAY_SORT(image->runs, code_run_compare);
	ARRAY_EACH(run, image->runs) {
		if (kept && !code_run_compare(&runs[kept - 1], run))
			runs[kept - 1].count = count_add(runs[kept - 1].count, run->count);
		else
			runs[kept++] = *run;
	}
	image->runs.count = kept;
	ARRAY_EACH(run, image->runs) {
		run->possible =
			run->end - run->start <= RUN_LIMIT &&
			image_function(image, run->start) == image_function(image, run->end);
		image->weight += run_weight(run);
	}
}

void view_weigh(struct view *view)
{
	timing_phase("weigh");
	view->measure = profile_measure(&view->profile);
	ARRAY_EACH(record, view->profile.records) {
		struct code_run run = {0};
		uint32_t module = record_run(record, view->measure, &run);
		struct image *image = view->by_module[module];
		uint64_t start;

		if (image && image_address(image, module, run.start, &start))
			*ARRAY_PUSH(image->runs) =
				(struct code_run){start, start + (run.end - run.start), run.count};
	}
	ARRAY_EACH(image, view->images) {
		sum_runs(*image);
		view->weight += (*image)->weight;
	}
}

void image_add_hot_functions(const struct image *image, hot_function_list *list)
{
	struct hot_function rest = {image}, *last = NULL;

	ARRAY_EACH(run, image->runs) {
		const struct function *function = image_function(image, run->start);

		if (!run->possible)
			continue;
		if (function && (!last || last->function != function)) {
			last = ARRAY_PUSH(*list);
			*last = (struct hot_function){image, function};
		}
		(function ? last : &rest)->weight += run_weight(run);
	}
	if (rest.weight > 0)
		*ARRAY_PUSH(*list) = rest;
}

/* Earlier runs started no later, so the blocks from this run's first to the last have no gaps. */
static struct heat_block *block_at(heat_block_list *blocks, uint64_t index)
{
	if (!blocks->count || blocks->items[blocks->count - 1].index < index)
		*ARRAY_PUSH(*blocks) = (struct heat_block){.index = index};
	struct heat_block *last = &blocks->items[blocks->count - 1];

	return last - (last->index - index);
}

void blocks_add(heat_block_list *blocks, uint64_t block_size, const struct code_run *run,
		uint64_t limit)
{
	if (run->end - run->start > RUN_LIMIT || run->start >= limit)
		return;
	uint64_t end = MIN(run->end, limit - 1);

	for (uint64_t at = run->start, bytes; at <= end && at >= run->start; at += bytes) {
		struct heat_block *block = block_at(blocks, at / block_size);

		bytes = MIN(block_size - at % block_size, end - at + 1);
		block->count = count_add(block->count, run->count);
		block->weight += run->possible ? (double)run->count * (double)bytes : 0;
		if (!block->hottest || run->count > block->hottest->count)
			block->hottest = run;
	}
}

static int heavier_block_first(const void *left, const void *right)
{
	const struct heat_block *a = left, *b = right;

	return COMPARE(b->weight, a->weight);
}

static uint64_t blocks_holding_most(const struct image *image, uint64_t block_size)
{
	heat_block_list blocks = {0};
	uint64_t needed = 0;
	double held = 0;

	ARRAY_EACH(run, image->runs)
		if (run->possible)
			blocks_add(&blocks, block_size, run, UINT64_MAX);
	ARRAY_SORT(blocks, heavier_block_first);
	while (needed < blocks.count && 100 * held < 99 * image->weight)
		held += blocks.items[needed++].weight;
	ARRAY_RELEASE(blocks);
	return needed;
}

struct footprint image_footprint(const struct image *image)
{
	uint64_t bytes = CACHE_LINE * blocks_holding_most(image, CACHE_LINE);
	uint64_t code_size = image_code_size(image);

	return (struct footprint){code_size ? MIN(bytes, code_size) : bytes,
				  blocks_holding_most(image, 4 << 10),
				  blocks_holding_most(image, 2 << 20)};
}

/* Sums equal records and releases `list`. Ties stay in the order of their addresses. */
static record_list sum_by_count(record_list list)
{
	size_t count = list.count ? records_sum(list.items, list.count, 0) : 0;
	struct sort_key *order = xcalloc(count, sizeof(*order));
	record_list sorted = {0};

	for (size_t i = 0; i < count; i++)
		order[i] = (struct sort_key){~list.items[i].count, i};
	sort_keys(order, count);
	for (size_t i = 0; i < count; i++)
		*ARRAY_PUSH(sorted) = list.items[order[i].item];
	free(order);
	ARRAY_RELEASE(list);
	return sorted;
}

static bool is_branch(const struct record *record)
{
	return record->type == RECORD_TRACE
		       ? trace_has_branch(record)
		       : record->type == RECORD_CONTEXT && record->kind == KIND_BRANCH;
}

record_list profile_branches(const struct profile *profile, enum branch_grouping grouping)
{
	bool keep_target = grouping == BY_SOURCE_AND_TARGET;
	record_list list = {0};

	ARRAY_EACH(record, profile->records)
		if (is_branch(record))
			*ARRAY_PUSH(list) = (struct record){
				.count = record->count,
				.mispredicts = record->mispredicts,
				.from_module = record->from_module,
				.from = record->from,
				.to_module = keep_target ? record->to_module : MODULE_NONE,
				.to = keep_target ? record->to : 0,
			};
	return sum_by_count(list);
}

record_list profile_ranges(const struct profile *profile)
{
	record_list list = {0};

	ARRAY_EACH(record, profile->records) {
		struct code_run run;
		uint32_t module = record_run(record, MEASURE_BYTES, &run);

		if (module)
			*ARRAY_PUSH(list) = (struct record){.count = run.count,
							    .to_module = module,
							    .to = run.start,
							    .end = run.end,
							    .run = RUN_TO_END};
	}
	return sum_by_count(list);
}
