#include "sampleprof/summary.h"

#include "base/sort.h"
#include "profile/record.h"

enum {
	MILLION = 1000000
};

static const uint32_t shares[CUTOFF_COUNT] = {
	10000,	100000, 200000, 300000, 400000, 500000, 600000, 700000,
	800000, 900000, 950000, 990000, 999000, 999900, 999990, 999999,
};

struct line_counts {
	ARRAY(struct sort_key) list;
	unsigned __int128 sum;
};

static void add_lines(struct line_counts *counts, const struct function_samples *node)
{
	ARRAY_EACH(line, node->lines) {
		*ARRAY_PUSH(counts->list) = (struct sort_key){.key = line->count};
		counts->sum += line->count;
	}
	ARRAY_EACH(child, node->children)
		add_lines(counts, child->node);
}

/* Lines of equal count are taken together. */
static void find_cutoffs(struct summary *summary, const struct line_counts *counts)
{
	const struct sort_key *ascending = counts->list.items;
	size_t left = counts->list.count;
	unsigned __int128 reached = 0;
	uint64_t least = 0;

	for (size_t i = 0; i < CUTOFF_COUNT; i++) {
		unsigned __int128 wanted = counts->sum * shares[i] / MILLION;

		while (left && reached < wanted)
			for (least = ascending[left - 1].key;
			     left && ascending[left - 1].key == least; left--)
				reached += least;
		summary->cutoffs[i] = (struct cutoff){.millionths = shares[i],
						      .least = least,
						      .lines = counts->list.count - left};
	}
}

struct summary summary_of_nested(const struct sample_tree *tree)
{
	struct line_counts counts = {0};
	struct summary summary = {0};

	ARRAY_EACH(top, tree->root.children) {
		summary.functions += top->node->counted;
		summary.largest_head = MAX(summary.largest_head, top->node->head);
	}
	add_lines(&counts, &tree->root);
	sort_keys(counts.list.items, counts.list.count);
	summary.total = (uint64_t)MIN(counts.sum, UINT64_MAX);
	summary.lines = counts.list.count;
	summary.largest = summary.lines ? counts.list.items[summary.lines - 1].key : 0;
	find_cutoffs(&summary, &counts);
	ARRAY_RELEASE(counts.list);
	return summary;
}

struct summary summary_of_contexts(const struct sample_tree *tree)
{
	struct sample_tree merged = {0};

	ARRAY_EACH(node, tree->nodes) {
		if (!(*node)->counted)
			continue;
		struct function_samples *all =
			samples_child(&merged, &merged.root, 0, (*node)->function);

		all->counted = true;
		weight_add(&all->head, (*node)->head);
		ARRAY_EACH(line, (*node)->lines)
			samples_add_to_line(all, line->location, line->count);
	}

	struct summary summary = summary_of_nested(&merged);

	sample_tree_release(&merged);
	return summary;
}

const struct cutoff *summary_cutoff(const struct summary *summary, uint32_t millionths)
{
	const struct cutoff *cutoff = summary->cutoffs;

	while (cutoff->millionths < millionths)
		cutoff++;
	return cutoff;
}
