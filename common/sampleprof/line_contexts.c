#include "sampleprof/line_contexts.h"

#include "base/parallel.h"
#include "base/search.h"
#include "sampleprof/line_profile.h"

enum {
	NODES_PER_TASK = 2048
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

/* Adds the piece to the context of a step, and returns that. */
static struct function_samples *deal(const struct dealing *dealing,
				     const struct source_instruction *step,
				     struct context_piece piece)
{
	struct line_contexts *contexts = dealing->contexts;
	struct function_samples *node =
		step && step->instance ? context_finder_node(dealing->finder, step->instance)
				       : &contexts->tree->root;
	uint64_t place = step ? (uint64_t)(step - contexts->source->steps.items) : 0;

	*ARRAY_PUSH(contexts->order) =
		(struct sort_key){(uint64_t)node->number << 32 | place, contexts->pieces.count};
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
		deal(dealing, &steps[first],
		     (struct context_piece){.from = steps[first].vaddr,
					    .to = steps[end - 1].vaddr,
					    .count = range->count});
	}
}

static void deal_branch(const struct dealing *dealing, const struct pair *branch)
{
	const struct source_function *callee = program_callee(dealing->program, branch->to);
	const struct source_instruction *call =
		source_map_located(dealing->contexts->source, branch->from);
	struct function_samples *node = deal(dealing, call,
					     (struct context_piece){.from = branch->from,
								    .to = branch->to,
								    .count = branch->count,
								    .is_branch = true});

	if (callee && call)
		samples_add_target(node, call->location, callee, branch->count);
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

struct function_samples *line_contexts_take(const struct line_contexts *contexts, size_t *next,
					    struct sample_counter *counter)
{
	const struct sort_key *order = contexts->order.items;
	uint64_t node = order[*next].key >> 32;

	counter->ranges.count = counter->branches.count = 0;
	for (; *next < contexts->order.count && order[*next].key >> 32 == node; ++*next) {
		const struct context_piece *piece = &contexts->pieces.items[order[*next].item];

		pairs_append(piece->is_branch ? &counter->branches : &counter->ranges,
			     &(struct pair){
				     .from = piece->from, .to = piece->to, .count = piece->count});
	}
	return node ? contexts->tree->nodes.items[node - 1] : &contexts->tree->root;
}

static void count_step(void *context, const struct source_instruction *step, uint64_t count)
{
	struct function_samples *node = context;

	samples_count_step(node, step, count);
	node->total = count_add(node->total, count);
}

struct counting {
	const struct line_contexts *contexts;
	size_t next, end;
	struct sample_counter counter;
};

static void count_pieces(void *context)
{
	struct counting *job = context;

	while (job->next < job->end) {
		struct function_samples *node =
			line_contexts_take(job->contexts, &job->next, &job->counter);

		source_map_each_covered(job->contexts->source, &job->counter.ranges, count_step,
					node);
	}
}

static void release_counting(void *context)
{
	sample_counter_release(&((struct counting *)context)->counter);
}

/* The root has no lines, so the numbers start at 1. */
static void count_some(void *context, size_t task, unsigned thread)
{
	const struct line_contexts *contexts = context;
	uint64_t first = 1 + task * NODES_PER_TASK, end = first + NODES_PER_TASK;

	(void)thread;
	with_clean_up(
		count_pieces, release_counting,
		&(struct counting){.contexts = contexts,
				   .next = ARRAY_COUNT_BELOW(contexts->order, key, first << 32),
				   .end = ARRAY_COUNT_BELOW(contexts->order, key, end << 32)});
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
	parallel_for((nodes->count + NODES_PER_TASK - 1) / NODES_PER_TASK, count_some, contexts);
	for (size_t i = nodes->count; i--;) {
		struct function_samples *node = nodes->items[i];

		if (node->counted && !node->head && !samples_is_top(node))
			credit_caller(node);
		samples_raise_lines(node);
	}
}

void line_contexts_release(struct line_contexts *contexts)
{
	ARRAY_RELEASE(contexts->pieces);
	ARRAY_RELEASE(contexts->order);
	ARRAY_RELEASE(contexts->starts_piece);
}
