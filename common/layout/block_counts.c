#include "layout/block_counts.h"

struct block_counting {
	struct block_counts *counts;
	const struct block_map *map;
	const trace_list *traces;
	/* By block: the last that can be reached from it by falling through. */
	uint32_t *run_ends;
	/* By block: how many more runs fall out of it than out of the one before, modulo 2^64. */
	uint64_t *changes;
	uint64_t total; /* of the runs; if that does not overflow, no sum of changes does */
};

static bool falls_through(const struct mapped_block *block)
{
	return block->flags & BLOCK_CAN_FALL_THROUGH && !block->ends_range;
}

static void touch(struct block_counting *counting, const struct mapped_block *block, uint64_t count)
{
	if (!block)
		return;
	uint64_t *known = &counting->counts->of_block[block_map_index(counting->map, block)];

	*known = MAX(*known, count);
}

/* One that could not have run straight through counts for nothing. */
static void add_run(struct block_counting *counting, const struct mapped_block *first,
		    const struct mapped_block *last, uint64_t count)
{
	uint32_t from = block_map_index(counting->map, first),
		 to = block_map_index(counting->map, last);

	if (from > to || to > counting->run_ends[from])
		return;
	touch(counting, last, count);
	counting->total = count_add(counting->total, count);
	counting->changes[from] += count;
	counting->changes[to] -= count;
}

static bool is_entry(const struct block_map *map, const struct mapped_block *block)
{
	return map->functions.items[block->function].first == block_map_index(map, block);
}

static void add_branch(struct block_counting *counting, const struct trace *trace,
		       const struct mapped_block *target)
{
	const struct block_map *map = counting->map;
	const struct mapped_block *source = block_map_holding(map, trace->from);
	bool is_at_start = target && target->vaddr == trace->to;
	bool stays = source && target && source->function == target->function &&
		     !flow_is_call(trace->flow) && trace->flow != FLOW_RETURN;

	touch(counting, source, trace->count);
	touch(counting, target, trace->count);
	if (stays && trace->kind != KIND_UNTAKEN) {
		weight_add(&counting->counts->jumps.checked, trace->count);
		weight_add(&counting->counts->jumps.misplaced, is_at_start ? 0 : trace->count);
	}
	if (!is_at_start)
		return;
	/* A branch from elsewhere to an ordinary block is the return of a call just before it. */
	if (stays)
		pairs_add(&counting->counts->edges, block_map_index(map, source),
			  block_map_index(map, target), trace->count);
	else if (!is_entry(map, target) && !(target->flags & BLOCK_IS_LANDING_PAD))
		add_run(counting, target - 1, target, trace->count);
}

static void add_trace(struct block_counting *counting, const struct trace *trace)
{
	const struct mapped_block *target = block_map_target(counting->map, trace->to);
	const struct mapped_block *last = block_map_holding(counting->map, trace->end);

	if ((kind_has_branch(trace->kind) && !kind_is_interrupt(trace->kind)) ||
	    trace->kind == KIND_RETURNED)
		add_branch(counting, trace, target);
	if (target && last && trace->to <= trace->end)
		add_run(counting, target, last, trace->count);
}

/* A block ran at least as often as it was entered, and as it was left. */
static void sum_edges(struct block_counts *counts, size_t blocks)
{
	uint64_t *in = xcalloc(blocks, sizeof(*in)), *out = xcalloc(blocks, sizeof(*out));

	pairs_sum(&counts->edges);
	ARRAY_EACH(edge, counts->edges) {
		weight_add(&out[edge->from], edge->count);
		weight_add(&in[edge->to], edge->count);
	}
	for (size_t i = 0; i < blocks; i++)
		counts->of_block[i] = MAX(counts->of_block[i], MAX(in[i], out[i]));
	free(in);
	free(out);
}

static void count_all(void *context)
{
	struct block_counting *counting = context;
	const struct block_map *map = counting->map;
	uint64_t falling = 0;

	for (uint32_t i = (uint32_t)map->blocks.count; i--;)
		counting->run_ends[i] =
			falls_through(&map->blocks.items[i]) ? counting->run_ends[i + 1] : i;
	ARRAY_EACH(trace, *counting->traces)
		add_trace(counting, trace);
	for (uint32_t i = 0; i < map->blocks.count; i++)
		if ((falling += counting->changes[i]))
			pairs_add(&counting->counts->edges, i, i + 1, falling);
	sum_edges(counting->counts, map->blocks.count);
}

static void end_counting(void *context)
{
	struct block_counting *counting = context;

	free(counting->run_ends);
	free(counting->changes);
}

void block_counts_init(struct block_counts *counts, const struct block_map *map,
		       const trace_list *traces)
{
	size_t blocks = map->blocks.count;

	counts->of_block = xcalloc(blocks, sizeof(*counts->of_block));
	with_clean_up(count_all, end_counting,
		      &(struct block_counting){.counts = counts,
					       .map = map,
					       .traces = traces,
					       .run_ends = xcalloc(blocks, sizeof(uint32_t)),
					       .changes = xcalloc(blocks, sizeof(uint64_t))});
}

void block_counts_release(struct block_counts *counts)
{
	free(counts->of_block);
	ARRAY_RELEASE(counts->edges);
	*counts = (struct block_counts){0};
}
