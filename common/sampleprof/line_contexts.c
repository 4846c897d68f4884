#include "sampleprof/line_contexts.h"

#include "base/parallel.h"
#include "base/search.h"
#include "sampleprof/line_profile.h"

enum {
	NODES_PER_TASK = 2048,
};

/* As in llvm-profgen, two functions that were inlined at one site are not told apart. */
static bool have_same_callers(const struct inline_instance *a, const struct inline_instance *b)
{
	for (; a != b && a->caller && b->caller; a = a->caller, b = b->caller)
		if (a->raw_site != b->raw_site || a->caller->function != b->caller->function)
			return false;
	return a == b || (!a->caller && !b->caller);
}

static void mark_piece_starts(struct line_contexts *contexts)
{
	const struct inline_instance *previous = NULL;

	ARRAY_EACH(step, contexts->source->steps) {
		*ARRAY_PUSH(contexts->starts_piece) = !step->instance || !previous ||
						      !have_same_callers(step->instance, previous);
		previous = step->instance;
	}
}

struct dealing {
	struct line_contexts *contexts;
	struct context_finder *finder;
	const struct program *program;
};

/* Code with no DWARF is as opaque as another module, so a context starts afresh inside it. */
static void expand_callers(const struct dealing *dealing, const struct sample_counter *counter)
{
	call_list *callers = &dealing->finder->callers;

	context_finder_restart(dealing->finder);
	ARRAY_EACH(call, counter->callers) {
		const struct source_instruction *step =
			source_map_located(dealing->contexts->source, *call);

		if (!step) {
			callers->count = 0;
			continue;
		}
		calls_add_inliners(callers, step->instance);
		*ARRAY_PUSH(*callers) = (struct call){step->instance->function, step->location};
	}
}

/* Adds the piece to its context, and returns that. */
static struct function_samples *deal(const struct dealing *dealing, struct context_piece piece)
{
	struct line_contexts *contexts = dealing->contexts;
	const struct inline_instance *instance = piece.first ? piece.first->instance : NULL;
	struct function_samples *node =
		instance ? context_finder_node(dealing->finder, instance) : &contexts->tree->root;

	*ARRAY_PUSH(contexts->order) = (struct sort_key){node->number, contexts->pieces.count};
	*ARRAY_PUSH(contexts->pieces) = piece;
	return node;
}

static void deal_range(const struct dealing *dealing, const struct pair *range)
{
	const struct source_map *source = dealing->contexts->source;
	const struct source_instruction *steps = source->steps.items;
	size_t count = source->steps.count;

	for (size_t first = source_map_index(source, range->from), end;
	     first < count && steps[first].vaddr <= range->to; first = end) {
		for (end = first + 1; end < count && steps[end].vaddr <= range->to &&
				      !dealing->contexts->starts_piece.items[end];)
			end++;
		deal(dealing, (struct context_piece){.pair = range,
						     .first = &steps[first],
						     .step_count = (uint32_t)(end - first)});
	}
}

static void deal_branch(const struct dealing *dealing, const struct pair *branch)
{
	const struct source_function *callee = program_callee(dealing->program, branch->to);
	const struct source_instruction *call =
		source_map_located(dealing->contexts->source, branch->from);
	struct function_samples *node = deal(
		dealing, (struct context_piece){.pair = branch, .first = call, .callee = callee});

	/* llvm-profgen files the head under the raw discriminator, away from the callee's lines. */
	if (callee)
		samples_add_head(dealing->contexts->tree, node, call ? call->raw_location : 0,
				 callee, branch->count);
}

static void deal_counter(const struct dealing *dealing, const struct sample_counter *counter)
{
	expand_callers(dealing, counter);
	ARRAY_EACH(range, counter->ranges)
		deal_range(dealing, range);
	ARRAY_EACH(branch, counter->branches)
		deal_branch(dealing, branch);
}

/* One context's stretch of `order`. */
struct context {
	struct function_samples *node;
	const struct sort_key *first, *past;
};

static struct context take_context(const struct line_contexts *contexts, size_t *next)
{
	const struct sort_key *order = contexts->order.items, *first = &order[*next];

	while (*next < contexts->order.count && order[*next].key == first->key)
		++*next;
	return (struct context){.node = first->key ? contexts->tree->nodes.items[first->key - 1]
						   : &contexts->tree->root,
				.first = first,
				.past = &order[*next]};
}

const struct function_samples *line_contexts_take(const struct line_contexts *contexts,
						  size_t *next, struct sample_counter *counter)
{
	struct context context = take_context(contexts, next);

	counter->ranges.count = counter->branches.count = 0;
	for (const struct sort_key *key = context.first; key < context.past; key++) {
		const struct context_piece *piece = &contexts->pieces.items[key->item];

		if (piece->step_count)
			pairs_add(&counter->ranges, piece->first->vaddr,
				  piece->first[piece->step_count - 1].vaddr, piece->pair->count);
		else
			*ARRAY_PUSH(counter->branches) = *piece->pair;
	}
	return context.node;
}

/* A step counts once, with the sum of the pieces that cover it. */
static void count_context(const struct line_contexts *contexts, struct context context,
			  const struct context_worker *worker)
{
	const struct source_instruction *steps = contexts->source->steps.items;
	struct function_samples *node = context.node;

	node->pool = worker->pool;
	for (const struct sort_key *key = context.first; key < context.past; key++) {
		const struct context_piece *piece = &contexts->pieces.items[key->item];
		uint64_t *run = &worker->runs[piece->first - steps];

		for (size_t i = 0; i < piece->step_count; i++)
			run[i] = count_add(run[i], piece->pair->count);
		if (piece->callee)
			samples_add_target(node, piece->first->location, piece->callee,
					   piece->pair->count);
	}
	for (const struct sort_key *key = context.first; key < context.past; key++) {
		const struct context_piece *piece = &contexts->pieces.items[key->item];
		uint64_t *run = &worker->runs[piece->first - steps];

		for (size_t i = 0; i < piece->step_count; run[i++] = 0) {
			if (!run[i])
				continue;
			samples_count_step(node, &piece->first[i], run[i]);
			node->total = count_add(node->total, run[i]);
		}
	}
}

/* The root has no lines, so the numbers start at 1. */
static void count_some(void *job, size_t task, unsigned thread)
{
	const struct line_contexts *contexts = job;
	uint64_t first = 1 + task * NODES_PER_TASK;
	struct context_worker *worker = &contexts->workers.items[thread];
	size_t next = ARRAY_COUNT_BELOW(contexts->order, key, first),
	       end = ARRAY_COUNT_BELOW(contexts->order, key, first + NODES_PER_TASK);

	if (!worker->runs)
		worker->runs = xcalloc(contexts->source->steps.count, sizeof(*worker->runs));
	while (next < end)
		count_context(contexts, take_context(contexts, &next), worker);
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

void line_contexts_build(struct line_contexts *contexts, struct context_finder *finder,
			 const struct program *program, const struct source_map *source,
			 const struct counts *counts)
{
	struct dealing dealing = {.contexts = contexts, .finder = finder, .program = program};
	const samples_list *nodes = &finder->tree->nodes;

	contexts->tree = finder->tree;
	contexts->source = source;
	mark_piece_starts(contexts);
	/* Stacks are sorted, so in their order the tree grows branch by branch, within the cache.
	 */
	ARRAY_EACH(number, counts->by_stack)
		if (*number)
			deal_counter(&dealing, &counts->counters.items[*number - 1]);
	sort_keys(contexts->order.items, contexts->order.count);
	for (unsigned width = parallel_width(); contexts->workers.count < width;)
		*ARRAY_PUSH(contexts->workers) =
			(struct context_worker){.pool = sample_tree_add_pool(finder->tree)};
	parallel_for_on((unsigned)contexts->workers.count,
			(nodes->count + NODES_PER_TASK - 1) / NODES_PER_TASK, count_some, contexts);
	for (size_t i = nodes->count; i--;) {
		struct function_samples *node = nodes->items[i];

		if (node->counted && !node->head && !samples_is_top(node))
			credit_caller(node);
		samples_raise_lines(node);
	}
}

void line_contexts_release(struct line_contexts *contexts)
{
	ARRAY_EACH(worker, contexts->workers)
		free(worker->runs);
	ARRAY_RELEASE(contexts->workers);
	ARRAY_RELEASE(contexts->pieces);
	ARRAY_RELEASE(contexts->order);
	ARRAY_RELEASE(contexts->starts_piece);
}
