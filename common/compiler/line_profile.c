#include "compiler/line_profile.h"

/* A line counts as its most executed instruction. */
static void count_step(struct samples *node, const struct step *step, uint64_t count)
{
	struct sample_line *line = samples_line(node, step->location);
	uint64_t scaled = count_multiply(count, step->duplication);

	line->count = MAX(line->count, scaled);
}

static void add_head(struct sample_tree *tree, struct samples *parent, uint64_t site,
		     const struct routine *callee, uint64_t count)
{
	struct samples *node = samples_child(tree, parent, site, callee);

	node->counted = true;
	node->head = count_add(node->head, count);
}

/*
 * Calls `visit` for each step that the sorted ranges cover, with the sum of those that do. Ranges
 * are short, so adding each to its steps beats a sweep over their ends.
 */
static void each_covered_step(const struct source_map *source, const pair_list *ranges,
			      void (*visit)(void *context, const struct step *step, uint64_t count),
			      void *context)
{
	ARRAY(uint64_t) sums = {0};

	for (size_t next = 0; next < ranges->count; sums.count = 0) {
		const struct step *first =
			&source->steps.items[source_map_index(source, ranges->items[next].from)];
		const struct step *end = source->steps.items + source->steps.count, *start = first;

		do {
			const struct pair *range = &ranges->items[next++];

			while (start < end && start->vaddr < range->from)
				start++;
			for (const struct step *step = start;
			     step < end && step->vaddr <= range->to; step++) {
				size_t index = (size_t)(step - first);

				while (index >= sums.count)
					*ARRAY_PUSH(sums) = 0;
				sums.items[index] = count_add(sums.items[index], range->count);
			}
		} while (next < ranges->count && sums.count &&
			 ranges->items[next].from <= first[sums.count - 1].vaddr);
		for (size_t i = 0; i < sums.count; i++)
			if (first[i].copy)
				visit(context, &first[i], sums.items[i]);
	}
	ARRAY_RELEASE(sums);
}

/* Totals weigh each instruction by its bytes, which is what clang's thresholds are tuned to. */
static void count_flat_step(void *tree, const struct step *step, uint64_t count)
{
	count_step(nested_node(tree, step->copy, count_multiply(count, step->length)), step, count);
}

/* To the compiler a line with 0 is cold, but one that is absent is unknown. */
static void add_zero_lines(struct sample_tree *tree, const struct program *program,
			   const struct source_map *source)
{
	pair_list wholes = {0};

	ARRAY_EACH(part, program->parts)
		if (part->routine->ran)
			*ARRAY_PUSH(wholes) = (struct pair){part->start, part->end - 1};
	each_covered_step(source, &wholes, count_flat_step, tree);
	ARRAY_RELEASE(wholes);
}

void line_profile_flat(struct sample_tree *tree, const struct program *program,
		       const struct source_map *source, const struct activity *activity)
{
	add_zero_lines(tree, program, source);
	each_covered_step(source, &activity->ranges, count_flat_step, tree);
	ARRAY_EACH(branch, activity->branches) {
		const struct routine *callee = program_callee(program, branch->to);
		const struct step *call = callee ? source_map_placed(source, branch->from) : NULL;

		if (call)
			samples_add_target(nested_node(tree, call->copy, 0), call->location, callee,
					   branch->count);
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

static struct activity *activity_at(const struct sorting *sorting, const struct step *step)
{
	struct line_contexts *contexts = sorting->contexts;
	struct samples *node = step && step->copy ? context_finder_node(sorting->finder, step->copy)
						  : &sorting->finder->tree->root;
	uint64_t *number = map_insert(&contexts->by_node, (uintptr_t)node);

	if (!*number) {
		*ARRAY_PUSH(contexts->list) = (struct context_activity){node};
		*number = contexts->list.count;
	}
	return &contexts->list.items[*number - 1].activity;
}

/* Code with no DWARF is as opaque as another module, so a context starts afresh inside it. */
static void expand_callers(const struct sorting *sorting, const struct activity *activity)
{
	call_list *callers = &sorting->finder->callers;

	context_finder_restart(sorting->finder);
	ARRAY_EACH(call, activity->callers) {
		const struct step *step = source_map_placed(sorting->source, *call);

		if (!step) {
			callers->count = 0;
			continue;
		}
		calls_add_inliners(callers, step->copy);
		*ARRAY_PUSH(*callers) = (struct call){step->copy->routine, step->location};
	}
}

static void cut_range(const struct sorting *sorting, const struct pair *range)
{
	const struct source_map *source = sorting->source;
	const struct step *end = source->steps.items + source->steps.count;
	const struct step *first = source->steps.items + source_map_index(source, range->from);

	while (first < end && first->vaddr <= range->to) {
		const struct step *last = first;

		while (last + 1 < end && last[1].vaddr <= range->to && !last[1].starts_piece)
			last++;
		struct activity *activity = activity_at(sorting, first);

		*ARRAY_PUSH(activity->ranges) =
			(struct pair){first->vaddr, last->vaddr, range->count};
		first = last + 1;
	}
}

void line_contexts_sort(struct line_contexts *contexts, struct context_finder *finder,
			const struct source_map *source, const struct counts *counts)
{
	struct sorting sorting = {contexts, finder, source};

	ARRAY_EACH(activity, counts->activities) {
		expand_callers(&sorting, activity);
		ARRAY_EACH(range, activity->ranges)
			cut_range(&sorting, range);
		ARRAY_EACH(branch, activity->branches) {
			struct activity *home =
				activity_at(&sorting, source_map_placed(source, branch->from));

			*ARRAY_PUSH(home->branches) = *branch;
		}
	}
	ARRAY_EACH(context, contexts->list) {
		pairs_sum(&context->activity.ranges);
		pairs_sum(&context->activity.branches);
	}
}

static void count_context_step(void *context, const struct step *step, uint64_t count)
{
	struct samples *node = context;

	count_step(node, step, count);
	node->total = count_add(node->total, count);
}

static void count_context_branch(struct sample_tree *tree, struct samples *node,
				 const struct step *call, const struct routine *callee,
				 uint64_t count)
{
	if (call)
		samples_add_target(node, call->location, callee, count);
	/* llvm-profgen files the head under the raw discriminator, apart from the callee's lines.
	 */
	add_head(tree, node, call ? call->raw_location : 0, callee, count);
}

/* No branch enters inlined code, so its caller is credited with a guess, deepest first. */
static void credit_callers(struct sample_tree *tree)
{
	samples_list nodes = sample_tree_breadth_first(tree);

	for (size_t i = nodes.count; i--;) {
		struct samples *node = nodes.items[i], *caller = node->parent;

		if (!node->counted || node->head || samples_is_top(node))
			continue;
		uint64_t entries = node->lines.count ? samples_entries(node) : 1;

		samples_add_target(caller, node->site, node->routine, entries);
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
		struct samples *node = context->node;

		if (node->parent)
			each_covered_step(source, &context->activity.ranges, count_context_step,
					  node);
		ARRAY_EACH(branch, context->activity.branches) {
			const struct routine *callee = program_callee(program, branch->to);

			if (callee)
				count_context_branch(
					tree, node,
					node->parent ? source_map_placed(source, branch->from)
						     : NULL,
					callee, branch->count);
		}
	}
	credit_callers(tree);
}

void line_contexts_release(struct line_contexts *contexts)
{
	ARRAY_EACH(context, contexts->list)
		activity_release(&context->activity);
	ARRAY_RELEASE(contexts->list);
	map_release(&contexts->by_node);
}
