#include "sampleprof/reshape.h"

#include "profile/record.h"
#include "sampleprof/summary.h"

struct thresholds thresholds_of(const struct sample_tree *tree)
{
	struct summary summary = summary_of_contexts(tree);

	return (struct thresholds){.top = summary_cutoff(&summary, 100000)->least,
				   .hot = summary_cutoff(&summary, 990000)->least,
				   .cold = summary_cutoff(&summary, 999999)->least};
}

void reshape_merge_cold(struct sample_tree *tree, uint64_t hot)
{
	samples_list nodes = sample_tree_breadth_first(tree);

	/* The tops come first, so each is judged before anything is added to it. */
	ARRAY_EACH(entry, nodes) {
		struct function_samples *node = *entry;

		if (!node->counted || node->total >= hot)
			continue;
		node->attributes = 0;
		if (!samples_is_top(node))
			samples_move_counts(samples_child(tree, &tree->root, 0, node->function),
					    node);
	}
	ARRAY_RELEASE(nodes);
}

/* The calls that the child stands for are no longer calls. */
static void absorb(struct function_samples *parent, const struct function_samples *child)
{
	uint64_t calls = samples_remove_target(parent, child->site, child->function);

	parent->total = count_add(parent->total, child->total);
	parent->total -= MIN(calls, parent->total);
}

/* Detaches the subtrees that have no caller to be a part of, and lists them innermost first. */
static void nest_children(struct function_samples *parent, samples_list *alone)
{
	size_t kept = 0;

	samples_sort_children(parent);
	ARRAY_EACH(child, parent->children) {
		nest_children(child->node, alone);
		if (!child->node->counted)
			continue;
		if (parent->counted) {
			absorb(parent, child->node);
			parent->children.items[kept++] = *child;
		} else {
			*ARRAY_PUSH(*alone) = child->node;
		}
	}
	parent->children.count = kept;
	KEYED_RENEW(parent->children);
}

void reshape_nest(struct sample_tree *tree)
{
	samples_list alone = {0};

	nest_children(&tree->root, &alone);
	ARRAY_EACH(node, alone)
		samples_graft(&tree->root, 0, *node);
	ARRAY_RELEASE(alone);
}

static bool is_ambiguous(const struct source_function *function)
{
	struct span name = span_of(function->name);

	return span_starts(name, "__cxx_global_var_init") || span_starts(name, "__tls_init");
}

void reshape_drop_ambiguous(struct sample_tree *tree, const struct source_functions *functions,
			    bool nested)
{
	bool has_any = false; /* a walk of the tree takes far longer than this look */

	ARRAY_EACH(function, functions->list)
		has_any |= is_ambiguous(*function);

	samples_list nodes = has_any ? sample_tree_breadth_first(tree) : (samples_list){0};

	ARRAY_EACH(node, nodes) {
		if (!is_ambiguous((*node)->function))
			continue;
		if (nested)
			samples_detach(*node);
		else
			(*node)->counted = false;
	}
	ARRAY_RELEASE(nodes);
}
