#include "sampleprof/function_samples.h"

#include <math.h>

#include "base/search.h"
#include "base/sort.h"
#include "profile/record.h"

enum {
	FEW_CHILDREN = 16,
	LOOKAHEAD = 16,
};

#define ARRAY_REMOVE(array, item) \
	memmove(item, (item) + 1, \
		(size_t)((array).items + --(array).count - (item)) * sizeof(*(item)))

void sample_tree_release(struct sample_tree *tree)
{
	ARRAY_EACH(node, tree->nodes)
		keyed_forget(&(*node)->children.places);
	keyed_forget(&tree->root.children.places);
	ARRAY_EACH(pool, tree->pools) {
		pool_release(*pool);
		free(*pool);
	}
	ARRAY_RELEASE(tree->pools);
	ARRAY_RELEASE(tree->nodes);
	tree->root = (struct function_samples){0};
}

struct pool *sample_tree_add_pool(struct sample_tree *tree)
{
	return *ARRAY_PUSH(tree->pools) = xcalloc(1, sizeof(struct pool));
}

/* The pool for new nodes. */
static struct pool *own_pool(struct sample_tree *tree)
{
	if (!tree->root.pool)
		tree->root.pool = sample_tree_add_pool(tree);
	return tree->root.pool;
}

void samples_sort_children(struct function_samples *node)
{
	struct sample_child *children = node->children.items;

	if (node->children.count > FEW_CHILDREN)
		ARRAY_SORT_BY(node->children, hash);
	/* For the few that most nodes have, this saves the general sort's two allocations. */
	for (size_t i = 1; i < node->children.count; i++) {
		struct sample_child moving = children[i];
		size_t place = i;

		for (; place && children[place - 1].hash > moving.hash; place--)
			children[place] = children[place - 1];
		children[place] = moving;
	}
	if (node->children.places)
		KEYED_RENEW(node->children);
}

void sample_tree_sort(struct sample_tree *tree)
{
	samples_sort_children(&tree->root);
	ARRAY_EACH(node, tree->nodes)
		samples_sort_children(*node);
}

samples_list sample_tree_breadth_first(struct sample_tree *tree)
{
	struct function_samples *node = &tree->root;
	samples_list list = {0};

	for (size_t next = 0; node; node = next < list.count ? list.items[next++] : NULL) {
		if (next + LOOKAHEAD < list.count) {
			__builtin_prefetch(list.items[next + LOOKAHEAD]);
			__builtin_prefetch(list.items[next + LOOKAHEAD / 2]->children.items);
		}
		samples_sort_children(node);
		ARRAY_EACH(child, node->children)
			*ARRAY_PUSH(list) = child->node;
	}
	return list;
}

/* As FunctionSamples::getCallSiteHash(), which is all that LLVM tells two children apart by. */
static uint64_t child_hash(uint64_t site, const struct source_function *function)
{
	return function->guid + 33 * (site << 32 | site >> 32);
}

struct function_samples *samples_find_child(const struct function_samples *parent, uint64_t site,
					    const struct source_function *function)
{
	const struct sample_child *child = KEYED_FIND(parent->children, child_hash(site, function));

	return child ? child->node : NULL;
}

static void attach(struct function_samples *parent, uint64_t site, struct function_samples *node)
{
	node->parent = parent;
	node->site = site;
	POOL_RESERVE(parent->pool, parent->children);
	KEYED_ADD(parent->children, (struct sample_child){child_hash(site, node->function), node});
}

void sample_tree_adopt(struct sample_tree *tree, struct sample_tree *part)
{
	own_pool(tree);
	ARRAY_EACH(top, part->root.children)
		attach(&tree->root, 0, top->node);
	ARRAY_EACH(node, part->nodes) {
		*ARRAY_PUSH(tree->nodes) = *node;
		(*node)->number = (uint32_t)tree->nodes.count;
	}
	ARRAY_APPEND(tree->pools, part->pools);
	part->nodes.count = part->pools.count = 0;
	sample_tree_release(part);
}

struct function_samples *samples_child(struct sample_tree *tree, struct function_samples *parent,
				       uint64_t site, const struct source_function *function)
{
	struct function_samples *node = samples_find_child(parent, site, function);

	if (!node) {
		node = *ARRAY_PUSH(tree->nodes) = pool_take(own_pool(tree), sizeof(*node));
		*node = (struct function_samples){.function = function,
						  .number = (uint32_t)tree->nodes.count,
						  .pool = tree->root.pool};
		attach(parent, site, node);
	}
	return node;
}

void samples_add_head(struct sample_tree *tree, struct function_samples *parent, uint64_t site,
		      const struct source_function *callee, uint64_t count)
{
	struct function_samples *node = samples_child(tree, parent, site, callee);

	node->counted = true;
	node->head = count_add(node->head, count);
}

void samples_detach(struct function_samples *node)
{
	struct sample_child *entry =
		KEYED_FIND(node->parent->children, child_hash(node->site, node->function));

	KEYED_REMOVE(node->parent->children, entry);
}

/* Where the callee is among the line's targets, or would be. */
static size_t target_place(const struct sample_line *line, const struct source_function *callee)
{
	size_t low = 0;

	for (size_t high = line->targets.count; low < high;) {
		size_t middle = (low + high) / 2;

		if (line->targets.items[middle].callee->number < callee->number)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static struct call_target *find_target(const struct sample_line *line,
				       const struct source_function *callee)
{
	size_t place = line ? target_place(line, callee) : 0;

	return line && place < line->targets.count && line->targets.items[place].callee == callee
		       ? &line->targets.items[place]
		       : NULL;
}

static void add_target(struct pool *pool, struct sample_line *line, struct call_target more)
{
	size_t place = target_place(line, more.callee);
	struct call_target *targets = line->targets.items;

	if (place < line->targets.count && targets[place].callee == more.callee)
		targets[place].count = count_add(targets[place].count, more.count);
	else
		*POOL_INSERT(pool, line->targets, place) = more;
}

static void add_line(struct function_samples *node, const struct sample_line *line)
{
	struct sample_line *sum = samples_line(node, line->location);

	sum->count = count_add(sum->count, line->count);
	ARRAY_EACH(target, line->targets)
		add_target(node->pool, sum, *target);
}

void samples_move_counts(struct function_samples *to, struct function_samples *from)
{
	if (!from->counted)
		return;
	if (!to->counted) {
		to->attributes = from->attributes;
		from->heir = to;
	}
	to->counted = true;
	to->total = count_add(to->total, from->total);
	to->head = count_add(to->head, from->head);
	ARRAY_EACH(line, from->lines)
		add_line(to, line);
	from->total = from->head = from->attributes = from->lines.count = 0;
	from->counted = false;
}

void samples_graft(struct function_samples *parent, uint64_t site, struct function_samples *node)
{
	struct function_samples *twin = samples_find_child(parent, site, node->function);

	if (!twin) {
		attach(parent, site, node);
		return;
	}
	samples_move_counts(twin, node);
	ARRAY_EACH(child, node->children)
		samples_graft(twin, child->node->site, child->node);
	node->children.count = 0;
	keyed_forget(&node->children.places);
}

struct sample_line *samples_line(struct function_samples *node, uint64_t location)
{
	size_t count = node->lines.count, index = count;

	/* Most lookups are of the last line, or of one after it. */
	if (count && node->lines.items[count - 1].location >= location)
		index = node->lines.items[count - 1].location == location
				? count - 1
				: ARRAY_COUNT_BELOW(node->lines, location, location);
	node->counted = true;
	if (index == count || node->lines.items[index].location != location)
		*POOL_INSERT(node->pool, node->lines, index) =
			(struct sample_line){.location = location};
	return &node->lines.items[index];
}

void samples_add_to_line(struct function_samples *node, uint64_t location, uint64_t count)
{
	struct sample_line *line = samples_line(node, location);

	line->count = count_add(line->count, count);
}

void samples_add_target(struct function_samples *node, uint64_t location,
			const struct source_function *callee, uint64_t count)
{
	add_target(node->pool, samples_line(node, location), (struct call_target){callee, count});
}

uint64_t count_share(uint64_t count, double share)
{
	return share >= 1 ? count : (uint64_t)round((double)count * share);
}

void samples_add_share(struct function_samples *to, const struct function_samples *from,
		       double share)
{
	to->counted = true;
	weight_add(&to->total, count_share(from->total, share));
	ARRAY_EACH(line, from->lines) {
		samples_add_to_line(to, line->location, count_share(line->count, share));
		ARRAY_EACH(target, line->targets)
			samples_add_target(to, line->location, target->callee,
					   count_share(target->count, share));
	}
}

uint64_t samples_remove_target(struct function_samples *node, uint64_t location,
			       const struct source_function *callee)
{
	struct sample_line *line = ARRAY_FIND(node->lines, location, location);
	struct call_target *target = find_target(line, callee);
	uint64_t lost = target ? MIN(target->count, line->count) : 0;

	if (target)
		ARRAY_REMOVE(line->targets, target);
	if (line && !(line->count -= lost))
		ARRAY_REMOVE(node->lines, line);
	return lost;
}

void samples_raise_lines(struct function_samples *node)
{
	ARRAY_EACH(line, node->lines) {
		uint64_t calls = 0;

		ARRAY_EACH(target, line->targets)
			calls = count_add(calls, target->count);
		line->count = MAX(line->count, calls);
	}
}

uint64_t samples_entries(const struct function_samples *node)
{
	if (node->head)
		return node->head;
	if (node->lines.count && node->lines.items[0].count)
		return node->lines.items[0].count;
	return node->total > 0;
}

uint64_t samples_call_weight(const struct function_samples *node)
{
	const struct call_target *target =
		find_target(ARRAY_FIND(node->parent->lines, location, node->site), node->function);
	uint64_t entries = samples_entries(node);

	return target ? MAX(target->count, entries) : entries;
}

static int compare_names(const struct source_function *a, const struct source_function *b)
{
	return a == b ? 0 : strcmp(a->name, b->name);
}

static size_t depth_of(const struct function_samples *node)
{
	size_t depth = 0;

	for (; node->parent; node = node->parent)
		depth++;
	return depth;
}

/* Of two different nodes at one depth, by the outermost call in which they differ. */
static int compare_cousins(const struct function_samples *a, const struct function_samples *b)
{
	while (a->parent != b->parent) {
		a = a->parent;
		b = b->parent;
	}
	return a->site != b->site ? COMPARE(a->site, b->site)
				  : compare_names(a->function, b->function);
}

static int compare_records(const void *left, const void *right)
{
	const struct function_samples *a = *(struct function_samples *const *)left,
				      *b = *(struct function_samples *const *)right;

	if (a->total != b->total)
		return COMPARE(b->total, a->total);

	size_t a_depth = depth_of(a), b_depth = depth_of(b);

	for (size_t depth = a_depth; depth > b_depth; depth--)
		a = a->parent;
	for (size_t depth = b_depth; depth > a_depth; depth--)
		b = b->parent;
	return a == b ? COMPARE(a_depth, b_depth) : compare_cousins(a, b);
}

samples_list samples_in_order(const struct sample_tree *tree, bool nested)
{
	const struct function_samples *node = &tree->root;
	samples_list nodes = {0};

	for (size_t next = 0; node;
	     node = !nested && next < nodes.count ? nodes.items[next++] : NULL)
		ARRAY_EACH(child, node->children)
			*ARRAY_PUSH(nodes) = child->node;
	ARRAY_KEEP(each, nodes, (*each)->counted);
	ARRAY_SORT(nodes, compare_records);
	return nodes;
}

static int compare_siblings(const void *left, const void *right)
{
	return compare_cousins(*(struct function_samples *const *)left,
			       *(struct function_samples *const *)right);
}

samples_list children_in_order(const struct function_samples *node)
{
	samples_list children = {0};

	ARRAY_EACH(child, node->children)
		*ARRAY_PUSH(children) = child->node;
	ARRAY_SORT(children, compare_siblings);
	return children;
}

static int compare_targets(const void *left, const void *right)
{
	const struct call_target *a = left, *b = right;

	return a->count != b->count ? COMPARE(b->count, a->count)
				    : compare_names(a->callee, b->callee);
}

call_target_list targets_in_order(const struct sample_line *line)
{
	call_target_list targets = {0};

	ARRAY_APPEND(targets, line->targets);
	ARRAY_SORT(targets, compare_targets);
	return targets;
}
