#include "sampleprof/reshape.h"

#include "sampleprof/call_order.h"
#include "sampleprof/sizes.h"

/* LLVM's tuning, in bytes of code. */
enum {
	GROWTH_FACTOR = 12,
	LEAST_BUDGET = 100,
	GREATEST_BUDGET = 50000,
	LARGEST_HOT_CALLEE = 150000,
	INLINED_BEFORE_FACTOR = 100,
};

struct candidate {
	struct function_samples *node;
	uint64_t weight, size;
};

struct preinliner {
	struct sample_tree *tree;
	const struct sample_tree *sizes;
	struct thresholds thresholds;
	ARRAY(struct candidate) heap; /* the best first */
};

static bool is_better(const struct candidate *a, const struct candidate *b)
{
	if (!a->size != !b->size)
		return !a->size;
	if (a->weight != b->weight)
		return a->weight > b->weight;
	if (a->size != b->size)
		return a->size < b->size;
	return a->node->function->guid > b->node->function->guid;
}

/* Puts a candidate in the gap at `index`, or above it. */
static void sift_up(struct candidate *heap, size_t index, struct candidate candidate)
{
	for (; index && is_better(&candidate, &heap[(index - 1) / 2]); index = (index - 1) / 2)
		heap[index] = heap[(index - 1) / 2];
	heap[index] = candidate;
}

static struct candidate take_best(struct preinliner *preinliner)
{
	struct candidate *heap = preinliner->heap.items, best = heap[0];
	size_t count = --preinliner->heap.count, gap = 0;

	for (size_t child = 1; child < count; gap = child, child = 2 * child + 1) {
		child += child + 1 < count && !is_better(&heap[child], &heap[child + 1]);
		heap[gap] = heap[child];
	}
	sift_up(heap, gap, heap[count]);
	return best;
}

static void offer_children(struct preinliner *preinliner, struct function_samples *parent)
{
	samples_sort_children(parent);
	ARRAY_EACH(child, parent->children) {
		if (!child->node->counted)
			continue;
		ARRAY_RESERVE(preinliner->heap, 1);
		sift_up(preinliner->heap.items, preinliner->heap.count++,
			(struct candidate){child->node, samples_call_weight(child->node),
					   sizes_of_context(preinliner->sizes, child->node)});
	}
}

/* As CSPreInliner::shouldInline(): the hotter the call, the larger the callee may be. */
static bool is_worthwhile(const struct candidate *candidate, struct thresholds thresholds)
{
	if (candidate->weight <= thresholds.cold)
		return false;

	double heat = candidate->weight >= thresholds.top
			      ? 1
			      : (double)(candidate->weight - thresholds.cold) /
					(double)(thresholds.top - thresholds.cold);
	uint64_t limit = 1 + (uint64_t)(LARGEST_HOT_CALLEE * heat);

	if (candidate->node->attributes & ATTRIBUTE_WAS_INLINED)
		limit *= INLINED_BEFORE_FACTOR;
	return candidate->size < limit;
}

static void choose_inlinees(struct preinliner *preinliner, struct function_samples *base)
{
	uint64_t size = sizes_of_context(preinliner->sizes, base);
	uint64_t budget = MAX(MIN(size * GROWTH_FACTOR, GREATEST_BUDGET), LEAST_BUDGET);

	preinliner->heap.count = 0;
	offer_children(preinliner, base);
	while (preinliner->heap.count && size < budget) {
		struct candidate best = take_best(preinliner);

		if (!is_worthwhile(&best, preinliner->thresholds))
			continue;
		best.node->attributes |= ATTRIBUTE_SHOULD_BE_INLINED;
		size += best.size;
		offer_children(preinliner, best.node);
	}
}

/* Its callers have had their turn, so what they did not take belongs to the function itself. */
static void promote_leftovers(struct sample_tree *tree, const samples_list *contexts)
{
	ARRAY_EACH(context, *contexts) {
		struct function_samples *node = *context;

		while (node->heir)
			node = node->heir;
		if (node->counted && !samples_is_top(node) &&
		    !(node->attributes & ATTRIBUTE_SHOULD_BE_INLINED)) {
			samples_detach(node);
			samples_graft(&tree->root, 0, node);
		}
	}
}

void preinline(struct sample_tree *tree, const struct source_functions *functions,
	       const struct sample_tree *sizes, struct thresholds thresholds)
{
	struct preinliner preinliner = {.tree = tree, .sizes = sizes, .thresholds = thresholds};
	samples_list contexts = sample_tree_breadth_first(tree);
	samples_list *by_function = xcalloc(functions->list.count, sizeof(*by_function));
	source_function_list order = call_order(functions, &tree->nodes, thresholds.cold);

	ARRAY_EACH(context, contexts)
		if ((*context)->counted)
			*ARRAY_PUSH(by_function[(*context)->function->number]) = *context;
	while (order.count) {
		const struct source_function *function = order.items[--order.count];

		promote_leftovers(tree, &by_function[function->number]);
		ARRAY_RELEASE(by_function[function->number]);

		struct function_samples *base = samples_find_child(&tree->root, 0, function);

		if (base && base->counted)
			choose_inlinees(&preinliner, base);
	}
	free(by_function);
	ARRAY_RELEASE(order);
	ARRAY_RELEASE(contexts);
	ARRAY_RELEASE(preinliner.heap);
}
