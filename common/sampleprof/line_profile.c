#include "sampleprof/line_profile.h"

/* A line counts as its most executed instruction. */
static void count_step(struct function_samples *node, const struct source_instruction *step,
		       uint64_t count)
{
	struct sample_line *line = samples_line(node, step->location);
	uint64_t scaled = count_multiply(count, step->duplication);

	line->count = MAX(line->count, scaled);
}

static void add_head(struct sample_tree *tree, struct function_samples *parent, uint64_t site,
		     const struct source_function *callee, uint64_t count)
{
	struct function_samples *node = samples_child(tree, parent, site, callee);

	node->counted = true;
	node->head = count_add(node->head, count);
}

/* Totals weigh each instruction by its bytes, which is what clang's thresholds are tuned to. */
static void count_flat_step(void *tree, const struct source_instruction *step, uint64_t count)
{
	count_step(nested_node(tree, step->instance, count_multiply(count, step->length)), step,
		   count);
}

/* To the compiler a line with 0 is cold, but one that is absent is unknown. */
static void add_zero_lines(struct sample_tree *tree, const struct program *program,
			   const struct source_map *source)
{
	pair_list wholes = {0};

	ARRAY_EACH(part, program->parts)
		if (part->function->ran)
			pairs_add(&wholes, part->start, part->end - 1, 0);
	source_map_each_covered(source, &wholes, count_flat_step, tree);
	ARRAY_RELEASE(wholes);
}

void line_profile_flat(struct sample_tree *tree, const struct program *program,
		       const struct source_map *source, const struct sample_counter *counter)
{
	add_zero_lines(tree, program, source);
	source_map_each_covered(source, &counter->ranges, count_flat_step, tree);
	ARRAY_EACH(branch, counter->branches) {
		const struct source_function *callee = program_callee(program, branch->to);
		const struct source_instruction *call =
			callee ? source_map_located(source, branch->from) : NULL;

		if (call)
			samples_add_target(nested_node(tree, call->instance, 0), call->location,
					   callee, branch->count);
		if (callee)
			add_head(tree, &tree->root, 0, callee, branch->count);
	}
	ARRAY_EACH(top, tree->root.children)
		samples_raise_lines(top->node);
}

struct sorting {
	struct line_contexts *contexts;
	struct context_finder *finder;
	const struct source_map *source;
};

static struct sample_counter *counter_at(const struct sorting *sorting,
					 const struct source_instruction *step)
{
	struct line_contexts *contexts = sorting->contexts;
	struct function_samples *node =
		step && step->instance ? context_finder_node(sorting->finder, step->instance)
				       : &sorting->finder->tree->root;
	uint64_t *number = map_insert(&contexts->by_node, (uintptr_t)node);

	if (!*number) {
		*ARRAY_PUSH(contexts->list) = (struct context_counter){.node = node};
		*number = contexts->list.count;
	}
	return &contexts->list.items[*number - 1].counter;
}

/* Code with no DWARF is as opaque as another module, so a context starts afresh inside it. */
static void expand_callers(const struct sorting *sorting, const struct sample_counter *counter)
{
	call_list *callers = &sorting->finder->callers;

	context_finder_restart(sorting->finder);
	ARRAY_EACH(call, counter->callers) {
		const struct source_instruction *step = source_map_located(sorting->source, *call);

		if (!step) {
			callers->count = 0;
			continue;
		}
		calls_add_inliners(callers, step->instance);
		*ARRAY_PUSH(*callers) = (struct call){step->instance->function, step->location};
	}
}

static void cut_range(const struct sorting *sorting, const struct pair *range)
{
	const struct source_map *source = sorting->source;
	const struct source_instruction *end = source->steps.items + source->steps.count;
	const struct source_instruction *first =
		source->steps.items + source_map_index(source, range->from);

	while (first < end && first->vaddr <= range->to) {
		const struct source_instruction *last = first;

		while (last + 1 < end && last[1].vaddr <= range->to && !last[1].starts_piece)
			last++;
		struct sample_counter *counter = counter_at(sorting, first);

		pairs_add(&counter->ranges, first->vaddr, last->vaddr, range->count);
		first = last + 1;
	}
}

void line_contexts_sort(struct line_contexts *contexts, struct context_finder *finder,
			const struct source_map *source, const struct counts *counts)
{
	struct sorting sorting = {contexts, finder, source};

	ARRAY_EACH(counter, counts->counters) {
		expand_callers(&sorting, counter);
		ARRAY_EACH(range, counter->ranges)
			cut_range(&sorting, range);
		ARRAY_EACH(branch, counter->branches) {
			struct sample_counter *home =
				counter_at(&sorting, source_map_located(source, branch->from));

			*ARRAY_PUSH(home->branches) = *branch;
		}
	}
	ARRAY_EACH(context, contexts->list) {
		pairs_sum(&context->counter.ranges);
		pairs_sum(&context->counter.branches);
	}
}

static void count_context_step(void *context, const struct source_instruction *step, uint64_t count)
{
	struct function_samples *node = context;

	count_step(node, step, count);
	node->total = count_add(node->total, count);
}

static void count_context_branch(struct sample_tree *tree, struct function_samples *node,
				 const struct source_instruction *call,
				 const struct source_function *callee, uint64_t count)
{
	if (call)
		samples_add_target(node, call->location, callee, count);
	/* llvm-profgen files the head under the raw discriminator, apart from the callee's lines.
	 */
	add_head(tree, node, call ? call->raw_location : 0, callee, count);
}

/* As populateInferredFunctionSamples(): no branch enters inlined code, so its caller guesses. */
static void credit_callers(struct sample_tree *tree)
{
	samples_list nodes = sample_tree_breadth_first(tree);

	for (size_t i = nodes.count; i--;) {
		struct function_samples *node = nodes.items[i], *caller = node->parent;

		if (!node->counted || node->head || samples_is_top(node))
			continue;
		uint64_t entries = node->lines.count ? samples_entries(node) : 1;

		samples_add_target(caller, node->site, node->function, entries);
		samples_add_to_line(caller, node->site, entries);
		caller->total = count_add(caller->total, entries);
	}
	ARRAY_EACH(node, nodes)
		samples_raise_lines(*node);
	ARRAY_RELEASE(nodes);
}

void line_contexts_count(const struct line_contexts *contexts, struct sample_tree *tree,
			 const struct program *program, const struct source_map *source)
{
	ARRAY_EACH(context, contexts->list) {
		struct function_samples *node = context->node;

		if (node->parent)
			source_map_each_covered(source, &context->counter.ranges,
						count_context_step, node);
		ARRAY_EACH(branch, context->counter.branches) {
			const struct source_function *callee = program_callee(program, branch->to);

			if (callee)
				count_context_branch(
					tree, node,
					node->parent ? source_map_located(source, branch->from)
						     : NULL,
					callee, branch->count);
		}
	}
	credit_callers(tree);
}

void line_contexts_release(struct line_contexts *contexts)
{
	ARRAY_EACH(context, contexts->list)
		sample_counter_release(&context->counter);
	ARRAY_RELEASE(contexts->list);
	map_release(&contexts->by_node);
}
