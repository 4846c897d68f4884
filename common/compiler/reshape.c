#include "compiler/reshape.h"

#include "base/sort.h"
#include "model/record.h"

enum {
	MILLION = 1000000
};

typedef ARRAY(struct sort_key) count_list;

/* `counts` ascend. */
static uint64_t count_at_share(const count_list *counts, unsigned __int128 sum, unsigned millionths)
{
	unsigned __int128 wanted = sum * millionths / MILLION, reached = 0;
	uint64_t count = 0;

	for (size_t i = counts->count; reached < wanted && i--; reached += count)
		count = counts->items[i].key;
	return count;
}

/* Contexts split a line's count, so all those of a routine are summed first. */
struct thresholds thresholds_of(const struct sample_tree *tree)
{
	struct sample_tree merged = {0};
	count_list counts = {0};
	unsigned __int128 sum = 0;

	ARRAY_EACH(node, tree->nodes) {
		struct samples *all = samples_child(&merged, &merged.root, 0, (*node)->routine);

		ARRAY_EACH(line, (*node)->lines)
			samples_add_to_line(all, line->location, line->count);
	}
	ARRAY_EACH(node, merged.nodes) {
		ARRAY_EACH(line, (*node)->lines) {
			*ARRAY_PUSH(counts) = (struct sort_key){line->count};
			sum += line->count;
		}
	}
	sort_keys(counts.items, counts.count);

	struct thresholds thresholds = {count_at_share(&counts, sum, MILLION / 10),
					count_at_share(&counts, sum, MILLION / 100 * 99),
					count_at_share(&counts, sum, MILLION - 1)};

	ARRAY_RELEASE(counts);
	sample_tree_release(&merged);
	return thresholds;
}

void reshape_merge_cold(struct sample_tree *tree, uint64_t hot)
{
	samples_list nodes = sample_tree_breadth_first(tree);

	/* The tops come first, so each is judged before anything is added to it. */
	ARRAY_EACH(entry, nodes) {
		struct samples *node = *entry;

		if (!node->counted || node->total >= hot)
			continue;
		node->attributes = 0;
		if (!samples_is_top(node))
			samples_move_counts(samples_child(tree, &tree->root, 0, node->routine),
					    node);
	}
	ARRAY_RELEASE(nodes);
}

/* The calls that the child stands for are no longer calls. */
static void absorb(struct samples *parent, const struct samples *child)
{
	uint64_t calls = samples_remove_target(parent, child->site, child->routine);

	parent->total = count_add(parent->total, child->total);
	parent->total -= MIN(calls, parent->total);
}

/* Detaches the subtrees that have no caller to be a part of, and lists them innermost first. */
static void nest_children(struct samples *parent, samples_list *alone)
{
	size_t kept = 0;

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
}

void reshape_nest(struct sample_tree *tree)
{
	samples_list alone = {0};

	nest_children(&tree->root, &alone);
	ARRAY_EACH(node, alone)
		samples_graft(&tree->root, 0, *node);
	ARRAY_RELEASE(alone);
}

void reshape_drop_ambiguous(struct sample_tree *tree, bool nested)
{
	samples_list nodes = sample_tree_breadth_first(tree);

	ARRAY_EACH(node, nodes) {
		struct span name = span_of((*node)->routine->name);

		if (!span_starts(name, "__cxx_global_var_init") && !span_starts(name, "__tls_init"))
			continue;
		if (nested)
			samples_detach(*node);
		else
			(*node)->counted = false;
	}
	ARRAY_RELEASE(nodes);
}
