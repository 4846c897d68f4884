#include "sampleprof/line_contexts.h"

#include "base/parallel.h"
#include "sampleprof/line_profile.h"

enum {
	NODES_PER_TASK = 2048
};

/* What one thread counts with. */
struct worker {
	struct pool *pool;
	uint64_t *runs; /* by step; all 0 between two contexts */
};

struct counting {
	const struct context_pieces *pieces;
	ARRAY(struct worker) workers;
};

/* A step counts once, with the sum of the pieces that cover it. */
static void count_context(struct function_samples *node, const struct context_piece *first,
			  const struct source_instruction *steps, uint64_t *runs)
{
	for (const struct context_piece *piece = first; piece; piece = piece->next)
		for (size_t i = piece->first_step; i < piece->first_step + piece->step_count; i++)
			runs[i] = count_add(runs[i], piece->pair->count);
	for (const struct context_piece *piece = first; piece; piece = piece->next) {
		for (size_t i = piece->first_step; i < piece->first_step + piece->step_count; i++) {
			if (!runs[i])
				continue;
			samples_count_step(node, &steps[i], runs[i]);
			node->total = count_add(node->total, runs[i]);
			runs[i] = 0;
		}
	}
	for (const struct context_piece *piece = first; piece; piece = piece->next)
		if (piece->callee)
			samples_add_target(node, steps[piece->first_step].location, piece->callee,
					   piece->pair->count);
}

static void count_some(void *context, size_t first, size_t end, unsigned thread)
{
	const struct counting *job = context;
	const struct context_pieces *pieces = job->pieces;
	const struct worker *worker = &job->workers.items[thread];

	/* The root, whose number is 0, has no lines. */
	for (size_t number = MAX(first, 1); number < end; number++) {
		struct function_samples *node = sample_tree_node(pieces->tree, number);

		node->pool = worker->pool;
		count_context(node, pieces->by_node.items[number], pieces->source->steps.items,
			      worker->runs);
	}
}

static void count_all(void *context)
{
	struct counting *job = context;
	const struct context_pieces *pieces = job->pieces;
	size_t nodes = pieces->by_node.count;
	size_t width = MIN(parallel_width(), 1 + nodes / NODES_PER_TASK);

	for (size_t i = 0; i < width; i++)
		*ARRAY_PUSH(job->workers) = (struct worker){
			.pool = sample_tree_add_pool(pieces->tree),
			.runs = xcalloc(pieces->source->steps.count, sizeof(uint64_t))};
	parallel_ranges(nodes, NODES_PER_TASK, count_some, job);
}

static void release_counting(void *context)
{
	struct counting *job = context;

	ARRAY_EACH(worker, job->workers)
		free(worker->runs);
	ARRAY_RELEASE(job->workers);
}

/* As populateInferredFunctionSamples(): no branch enters inlined code, so its caller guesses. */
static void credit_caller(struct function_samples *node)
{
	struct function_samples *caller = node->parent;
	uint64_t entries = node->lines.count ? samples_entries(node) : 1;

	samples_add_target(caller, node->site, node->function, entries);
	samples_add_to_line(caller, node->site, entries);
	caller->total = count_add(caller->total, entries);
}

void line_contexts_build(struct context_pieces *pieces, struct context_finder *finder,
			 const struct source_map *source, const struct counts *counts)
{
	const samples_list *nodes = &finder->tree->nodes;

	context_pieces_deal(pieces, finder, source, counts);
	with_clean_up(count_all, release_counting, &(struct counting){.pieces = pieces});
	for (size_t i = nodes->count; i--;) {
		struct function_samples *node = nodes->items[i];

		if (node->counted && !node->head && !samples_is_top(node))
			credit_caller(node);
		samples_raise_lines(node);
	}
}
