#include "view/execution.h"

#include "base/sort.h"
#include "base/timing.h"

const char *const measure_names[MEASURES] = {
	[MEASURE_BYTES] = "bytes executed", [MEASURE_SAMPLES] = "samples",
	[MEASURE_PERIODS] = "events",	    [MEASURE_BRANCHES] = "branches",
	[MEASURE_LOADS] = "loads",
};

static void weigh_image(struct image *image, const struct view *view)
{
	pair_list ranges = {0};

	if (!image->has_file)
		resolve_on_module(&image->resolved, image->module);
	ARRAY_EACH(trace, image->resolved.traces[view->measured]) {
		uint64_t end = view->measure == MEASURE_BRANCHES ? trace->to : trace->end;

		if (trace->to <= end && end != OUTSIDE)
			pairs_add(&ranges, trace->to, end, trace->count);
	}
	pairs_sum(&ranges);
	ARRAY_EACH(pair, ranges) {
		struct code_range range = {
			.start = pair->from, .end = pair->to, .count = pair->count};

		range.possible =
			!range_is_too_long(&range) &&
			image_function(image, range.start) == image_function(image, range.end);
		image->weight += range_weight(&range);
		*ARRAY_PUSH(image->ranges) = range;
	}
	ARRAY_RELEASE(ranges);
}

void view_weigh(struct view *view)
{
	timing_phase("weigh");
	ARRAY_EACH(image, view->images) {
		weigh_image(*image, view);
		view->weight += (*image)->weight;
	}
	if (view->measured == RECORD_STACK)
		ARRAY_EACH(record, view->profile.records)
			if (record->type == RECORD_STACK && !record->from_module)
				view->unknown_weight += (double)record->count;
	view->weight += view->unknown_weight;
}

struct hot_function view_function_at(const struct view *view, struct stack_frame frame)
{
	const struct image *image = view->by_module[frame.module];

	return (struct hot_function){
		.image = image,
		.function = image ? image_function(image,
						   image_address(image, frame.module, frame.offset))
				  : NULL};
}

void image_add_hot_functions(const struct image *image, hot_function_list *list)
{
	struct hot_function rest = {.image = image}, *last = NULL;

	ARRAY_EACH(range, image->ranges) {
		const struct function *function = image_function(image, range->start);

		if (!range->possible)
			continue;
		if (function && (!last || last->function != function)) {
			last = ARRAY_PUSH(*list);
			*last = (struct hot_function){.image = image, .function = function};
		}
		(function ? last : &rest)->weight += range_weight(range);
	}
	if (rest.weight > 0)
		*ARRAY_PUSH(*list) = rest;
}

/* Earlier ranges started no later, so the blocks from this one's first to the last have no gaps. */
static struct heat_block *block_at(heat_block_list *blocks, uint64_t index)
{
	if (!blocks->count || blocks->items[blocks->count - 1].index < index)
		*ARRAY_PUSH(*blocks) = (struct heat_block){.index = index};
	struct heat_block *last = &blocks->items[blocks->count - 1];

	return last - (last->index - index);
}

void heat_blocks_add(heat_block_list *blocks, uint64_t block_size, const struct code_range *range,
		     uint64_t limit)
{
	if (range_is_too_long(range) || range->start >= limit)
		return;
	uint64_t end = MIN(range->end, limit - 1);

	for (uint64_t at = range->start, bytes; at <= end && at >= range->start; at += bytes) {
		struct heat_block *block = block_at(blocks, at / block_size);

		bytes = MIN(block_size - at % block_size, end - at + 1);
		block->count = count_add(block->count, range->count);
		block->weight += range->possible ? (double)range->count * (double)bytes : 0;
		if (!block->hottest || range->count > block->hottest->count)
			block->hottest = range;
	}
}

static uint64_t blocks_holding_most(const struct image *image, uint64_t block_size)
{
	heat_block_list blocks = {0};
	uint64_t needed = 0;
	double held = 0;

	ARRAY_EACH(range, image->ranges)
		if (range->possible)
			heat_blocks_add(&blocks, block_size, range, UINT64_MAX);
	ARRAY_SORT_BY_LARGEST(blocks, weight);
	while (needed < blocks.count && 100 * held < 99 * image->weight)
		held += blocks.items[needed++].weight;
	ARRAY_RELEASE(blocks);
	return needed;
}

struct footprint image_footprint(const struct image *image)
{
	uint64_t bytes = CACHE_LINE * blocks_holding_most(image, CACHE_LINE);

	return (struct footprint){image->code_size ? MIN(bytes, image->code_size) : bytes,
				  blocks_holding_most(image, 4 << 10),
				  blocks_holding_most(image, 2 << 20)};
}

record_list view_branches(const struct view *view, enum branch_grouping grouping)
{
	bool keep_target = grouping == BY_SOURCE_AND_TARGET;
	record_list list = {0};

	ARRAY_EACH(record, view->profile.records)
		if (record->type == view->branches && kind_has_branch(record->kind))
			*ARRAY_PUSH(list) = (struct record){
				.count = record->count,
				.mispredicts = record->mispredicts,
				.from_module = record->from_module,
				.from = record->from,
				.to_module = keep_target ? record->to_module : MODULE_NONE,
				.to = keep_target ? record->to : 0,
			};
	list.count = records_sum(list.items, list.count, 0);
	return list;
}

record_list view_ranges(const struct view *view)
{
	record_list list = {0};

	ARRAY_EACH(record, view->profile.records) {
		struct record trace = record_as_trace(record);

		if (view->measure == MEASURE_BYTES && record->type == view->measured &&
		    trace.range == RANGE_TO_END && trace.count && trace.to_module &&
		    trace.to <= trace.end)
			*ARRAY_PUSH(list) = (struct record){.count = trace.count,
							    .to_module = trace.to_module,
							    .to = trace.to,
							    .end = trace.end};
	}
	list.count = records_sum(list.items, list.count, 0);
	return list;
}
