/* An AVL tree, changed only by splitting and joining. Both use up the trees that they are given. */
#include "recording/address_space/mapping_tree.h"

enum {
	LOW,
	HIGH,
};

struct halves {
	struct mapping_tree *low, *high;
};

struct mapping_tree *mapping_tree_share(struct mapping_tree *tree)
{
	if (tree)
		tree->users++;
	return tree;
}

void mapping_tree_release(struct mapping_tree **tree)
{
	if (*tree && !--(*tree)->users) {
		mapping_tree_release(&(*tree)->sides[LOW]);
		mapping_tree_release(&(*tree)->sides[HIGH]);
		free(*tree);
	}
	*tree = NULL;
}

static struct mapping_tree *make_leaf(const struct mapping *mapping)
{
	struct mapping_tree *leaf = xmalloc(sizeof(*leaf));

	*leaf = (struct mapping_tree){.mapping = *mapping, .users = 1, .height = 1, .count = 1};
	return leaf;
}

/* The same tree, under a top node that nobody else uses. */
static struct mapping_tree *make_changeable(struct mapping_tree *tree)
{
	if (tree->users == 1)
		return tree;
	struct mapping_tree *copy = xmalloc(sizeof(*copy));

	*copy = *tree;
	copy->users = 1;
	tree->users--;
	mapping_tree_share(copy->sides[LOW]);
	mapping_tree_share(copy->sides[HIGH]);
	return copy;
}

static uint32_t height_of(const struct mapping_tree *tree)
{
	return tree ? tree->height : 0;
}

static struct mapping_tree *measure(struct mapping_tree *top)
{
	top->height = 1 + MAX(height_of(top->sides[LOW]), height_of(top->sides[HIGH]));
	top->count = 1 + mapping_tree_count(top->sides[LOW]) + mapping_tree_count(top->sides[HIGH]);
	return top;
}

/* Lifts the child on one side of a changeable node above it. */
static struct mapping_tree *rotate(struct mapping_tree *top, int side)
{
	struct mapping_tree *child = make_changeable(top->sides[side]);

	top->sides[side] = child->sides[!side];
	child->sides[!side] = measure(top);
	return measure(child);
}

/* After one side of a changeable node has grown. */
static struct mapping_tree *rebalance(struct mapping_tree *top, int side)
{
	struct mapping_tree *child = top->sides[side];

	if (child->height <= height_of(top->sides[!side]) + 1)
		return measure(top);
	if (height_of(child->sides[!side]) > height_of(child->sides[side]))
		top->sides[side] = rotate(make_changeable(child), !side);
	return rotate(top, side);
}

/* `middle` is a changeable node, whose own sides are forgotten. */
static struct mapping_tree *join(struct mapping_tree *low, struct mapping_tree *middle,
				 struct mapping_tree *high)
{
	if (low && low->height > height_of(high) + 1) {
		low = make_changeable(low);
		low->sides[HIGH] = join(low->sides[HIGH], middle, high);
		return rebalance(low, HIGH);
	}
	if (high && high->height > height_of(low) + 1) {
		high = make_changeable(high);
		high->sides[LOW] = join(low, middle, high->sides[LOW]);
		return rebalance(high, LOW);
	}
	middle->sides[LOW] = low;
	middle->sides[HIGH] = high;
	return measure(middle);
}

/* A mapping that lies across `address` is cut in two. */
static struct halves split(struct mapping_tree *tree, uint64_t address)
{
	if (!tree)
		return (struct halves){0};
	struct mapping_tree *top = make_changeable(tree);
	struct halves sides = {top->sides[LOW], top->sides[HIGH]};

	if (address <= top->mapping.start) {
		struct halves inner = split(sides.low, address);

		return (struct halves){inner.low, join(inner.high, top, sides.high)};
	}
	if (address >= top->mapping.end) {
		struct halves inner = split(sides.high, address);

		return (struct halves){join(sides.low, top, inner.low), inner.high};
	}
	struct mapping_tree *rest = make_leaf(&top->mapping);

	top->mapping.end = rest->mapping.start = address;
	return (struct halves){join(sides.low, top, NULL), join(NULL, rest, sides.high)};
}

static bool overlaps(const struct mapping_tree *tree, uint64_t start, uint64_t end)
{
	const struct mapping *first = mapping_tree_seek(tree, start);

	return first && first->start < end;
}

/* What lies below `start`, and what lies from `end` on. */
static struct halves cut_out(struct mapping_tree *tree, uint64_t start, uint64_t end)
{
	struct halves outer = split(tree, start);

	if (!overlaps(outer.high, start, end))
		return outer;
	struct halves inner = split(outer.high, end);

	mapping_tree_release(&inner.low);
	return (struct halves){outer.low, inner.high};
}

void mapping_tree_put(struct mapping_tree **tree, const struct mapping *mapping)
{
	struct mapping_tree *leaf = make_leaf(mapping);
	struct halves around = cut_out(*tree, mapping->start, mapping->end);

	*tree = join(around.low, leaf, around.high);
}

void mapping_tree_clear(struct mapping_tree **tree, uint64_t start, uint64_t end)
{
	if (!overlaps(*tree, start, end))
		return;
	struct halves around = cut_out(*tree, start, end);
	const struct mapping *next = mapping_tree_seek(around.high, end);

	if (!next) {
		*tree = around.low;
		return;
	}
	/* The first mapping above the hole is taken out, to join the rest by. */
	struct mapping_tree *middle = make_leaf(next);

	*tree = join(around.low, middle, cut_out(around.high, next->start, next->end).high);
}

const struct mapping *mapping_tree_before(const struct mapping_tree *tree, uint64_t address)
{
	const struct mapping *found = NULL;

	for (; tree; tree = tree->sides[tree->mapping.end <= address])
		if (tree->mapping.end <= address)
			found = &tree->mapping;
	return found;
}

const struct mapping *mapping_tree_seek(const struct mapping_tree *tree, uint64_t address)
{
	const struct mapping *found = NULL;

	for (; tree; tree = tree->sides[tree->mapping.end <= address])
		if (tree->mapping.end > address)
			found = &tree->mapping;
	return found;
}
