#include "compiler/samples.h"

#include "base/search.h"
#include "model/record.h"

/* Opens a gap at `index`, and gives a pointer to it. */
#define ARRAY_INSERT(array, index)                                        \
	((void)ARRAY_PUSH(array),                                         \
	 memmove((array).items + (index) + 1, (array).items + (index),    \
		 ((array).count - 1 - (index)) * sizeof(*(array).items)), \
	 (array).items + (index))
#define ARRAY_REMOVE(array, index)                                    \
	memmove((array).items + (index), (array).items + (index) + 1, \
		(--(array).count - (index)) * sizeof(*(array).items))

static void clear_counts(struct samples *node)
{
	ARRAY_EACH(line, node->lines)
		ARRAY_RELEASE(line->targets);
	ARRAY_RELEASE(node->lines);
	node->total = node->head = node->attributes = 0;
	node->counted = false;
}

void sample_tree_release(struct sample_tree *tree)
{
	ARRAY_EACH(node, tree->nodes) {
		clear_counts(*node);
		ARRAY_RELEASE((*node)->children);
		free(*node);
	}
	ARRAY_RELEASE(tree->nodes);
	ARRAY_RELEASE(tree->root.children);
}

samples_list sample_tree_breadth_first(const struct sample_tree *tree)
{
	const struct samples *node = &tree->root;
	samples_list list = {0};

	for (size_t next = 0; node; node = next < list.count ? list.items[next++] : NULL)
		ARRAY_EACH(child, node->children)
			*ARRAY_PUSH(list) = child->node;
	return list;
}

static uint64_t child_hash(uint64_t site, const struct routine *routine)
{
	return routine->guid + 33 * (site << 32 | site >> 32);
}

/* The child's index, or where it would go. */
static size_t child_index(const struct samples *parent, uint64_t site,
			  const struct routine *routine, bool *found)
{
	uint64_t hash = child_hash(site, routine);
	size_t index = ARRAY_COUNT_BELOW(parent->children, hash, hash);

	*found = false;
	for (; index < parent->children.count && parent->children.items[index].hash == hash;
	     index++) {
		const struct samples *child = parent->children.items[index].node;

		*found = child->routine == routine && child->site == site;
		if (*found)
			break;
	}
	return index;
}

struct samples *samples_find_child(const struct samples *parent, uint64_t site,
				   const struct routine *routine)
{
	bool found;
	size_t index = child_index(parent, site, routine, &found);

	return found ? parent->children.items[index].node : NULL;
}

static void attach(struct samples *parent, uint64_t site, struct samples *node)
{
	bool found;
	size_t index = child_index(parent, site, node->routine, &found);

	node->parent = parent;
	node->site = site;
	*ARRAY_INSERT(parent->children, index) =
		(struct sample_child){child_hash(site, node->routine), node};
}

struct samples *samples_child(struct sample_tree *tree, struct samples *parent, uint64_t site,
			      const struct routine *routine)
{
	struct samples *node = samples_find_child(parent, site, routine);

	if (!node) {
		node = xcalloc(1, sizeof(*node));
		node->routine = routine;
		*ARRAY_PUSH(tree->nodes) = node;
		attach(parent, site, node);
	}
	return node;
}

void samples_detach(struct samples *node)
{
	bool found;
	size_t index = child_index(node->parent, node->site, node->routine, &found);

	ARRAY_REMOVE(node->parent->children, index);
}

void samples_move_counts(struct samples *to, struct samples *from)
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
	ARRAY_EACH(line, from->lines) {
		samples_add_to_line(to, line->location, line->count);
		ARRAY_EACH(target, line->targets)
			samples_add_target(to, line->location, target->callee, target->count);
	}
	clear_counts(from);
}

void samples_graft(struct samples *parent, uint64_t site, struct samples *node)
{
	struct samples *twin = samples_find_child(parent, site, node->routine);

	if (!twin) {
		attach(parent, site, node);
		return;
	}
	samples_move_counts(twin, node);
	ARRAY_EACH(child, node->children)
		samples_graft(twin, child->node->site, child->node);
	ARRAY_RELEASE(node->children);
}

static struct sample_line *find_line(const struct samples *node, uint64_t location)
{
	struct sample_line *line = ARRAY_FLOOR(node->lines, location, location);

	return line && line->location == location ? line : NULL;
}

struct sample_line *samples_line(struct samples *node, uint64_t location)
{
	size_t index = ARRAY_COUNT_BELOW(node->lines, location, location);

	node->counted = true;
	if (index == node->lines.count || node->lines.items[index].location != location)
		*ARRAY_INSERT(node->lines, index) = (struct sample_line){location};
	return &node->lines.items[index];
}

void samples_add_to_line(struct samples *node, uint64_t location, uint64_t count)
{
	struct sample_line *line = samples_line(node, location);

	line->count = count_add(line->count, count);
}

static struct call_target *find_target(const struct sample_line *line, const struct routine *callee)
{
	if (line)
		ARRAY_EACH(target, line->targets)
			if (target->callee == callee)
				return target;
	return NULL;
}

void samples_add_target(struct samples *node, uint64_t location, const struct routine *callee,
			uint64_t count)
{
	struct sample_line *line = samples_line(node, location);
	struct call_target *target = find_target(line, callee);

	if (target)
		target->count = count_add(target->count, count);
	else
		*ARRAY_PUSH(line->targets) = (struct call_target){callee, count};
}

uint64_t samples_remove_target(struct samples *node, uint64_t location,
			       const struct routine *callee)
{
	struct sample_line *line = find_line(node, location);
	struct call_target *target = find_target(line, callee);
	uint64_t lost = target ? MIN(target->count, line->count) : 0;

	if (target)
		*target = line->targets.items[--line->targets.count];
	if (line && !(line->count -= lost)) {
		size_t index = (size_t)(line - node->lines.items);

		ARRAY_RELEASE(line->targets);
		ARRAY_REMOVE(node->lines, index);
	}
	return lost;
}

void samples_raise_lines(struct samples *node)
{
	ARRAY_EACH(line, node->lines) {
		uint64_t calls = 0;

		ARRAY_EACH(target, line->targets)
			calls = count_add(calls, target->count);
		line->count = MAX(line->count, calls);
	}
}

uint64_t samples_entries(const struct samples *node)
{
	if (node->head)
		return node->head;
	if (node->lines.count && node->lines.items[0].count)
		return node->lines.items[0].count;
	return node->total > 0;
}

uint64_t samples_call_weight(const struct samples *node)
{
	const struct call_target *target =
		find_target(find_line(node->parent, node->site), node->routine);
	uint64_t entries = samples_entries(node);

	return target ? MAX(target->count, entries) : entries;
}
