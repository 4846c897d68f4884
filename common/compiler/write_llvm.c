/*
 * leaf:300:20          name, total and head count
 *  3: 10 helper:10     line, count and call targets
 *  4.1: square:30      line and discriminator of an inlined call, its name and total
 *   1: 10
 */
#include "compiler/write_llvm.h"

#include "base/output.h"

static int compare_names(const struct routine *a, const struct routine *b)
{
	return a == b ? 0 : strcmp(a->name, b->name);
}

static size_t depth_of(const struct samples *node)
{
	size_t depth = 0;

	for (; node->parent; node = node->parent)
		depth++;
	return depth;
}

/* Of two different nodes at one depth, by the outermost call in which they differ. */
static int compare_cousins(const struct samples *a, const struct samples *b)
{
	while (a->parent != b->parent) {
		a = a->parent;
		b = b->parent;
	}
	return a->site != b->site ? COMPARE(a->site, b->site)
				  : compare_names(a->routine, b->routine);
}

static int compare_records(const void *left, const void *right)
{
	const struct samples *a = *(struct samples *const *)left,
			     *b = *(struct samples *const *)right;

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
	samples_list nodes = sample_tree_breadth_first(tree);
	size_t kept = 0;

	ARRAY_EACH(node, nodes)
		if ((*node)->counted && (!nested || samples_is_top(*node)))
			nodes.items[kept++] = *node;
	nodes.count = kept;
	ARRAY_SORT(nodes, compare_records);
	return nodes;
}

static int compare_siblings(const void *left, const void *right)
{
	return compare_cousins(*(struct samples *const *)left, *(struct samples *const *)right);
}

samples_list children_in_order(const struct samples *node)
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

	ARRAY_EACH(target, line->targets)
		*ARRAY_PUSH(targets) = *target;
	ARRAY_SORT(targets, compare_targets);
	return targets;
}

/* The format has no escapes, and a name must not start a line of its own. */
static void put_name(struct buffer *text, const struct routine *routine)
{
	size_t start = text->count;

	buffer_put(text, routine->name);
	for (char *at = text->items + start;
	     (at = memchr(at, '\n', (size_t)(text->items + text->count - at)));)
		*at = '?';
}

static void put_location(struct buffer *text, uint64_t location)
{
	buffer_put_decimal(text, location_line(location));
	if (location_discriminator(location)) {
		buffer_put_char(text, '.');
		buffer_put_decimal(text, location_discriminator(location));
	}
}

void put_context(struct buffer *text, const struct samples *node)
{
	if (!node->parent)
		return;
	if (!samples_is_top(node)) {
		put_context(text, node->parent);
		buffer_put_char(text, ':');
		put_location(text, node->site);
		buffer_put(text, " @ ");
	}
	put_name(text, node->routine);
}

static void put_indent(struct buffer *text, unsigned depth)
{
	while (depth--)
		buffer_put_char(text, ' ');
}

static void put_number(struct buffer *text, const char *before, uint64_t number)
{
	buffer_put(text, before);
	buffer_put_decimal(text, number);
}

static void put_line(struct buffer *text, const struct sample_line *line)
{
	call_target_list targets = targets_in_order(line);

	put_location(text, line->location);
	put_number(text, ": ", line->count);
	ARRAY_EACH(target, targets) {
		buffer_put_char(text, ' ');
		put_name(text, target->callee);
		put_number(text, ":", target->count);
	}
	buffer_put_char(text, '\n');
	ARRAY_RELEASE(targets);
}

static void put_note(struct buffer *text, unsigned depth, const char *label, uint64_t value)
{
	put_indent(text, depth);
	put_number(text, label, value);
	buffer_put_char(text, '\n');
}

struct layout {
	samples_list records;
	bool nested, with_checksums;
};

static void put_body(struct buffer *text, const struct layout *layout, const struct samples *node,
		     unsigned depth)
{
	samples_list children = layout->nested ? children_in_order(node) : (samples_list){0};

	ARRAY_EACH(line, node->lines) {
		put_indent(text, depth);
		put_line(text, line);
	}
	ARRAY_EACH(child, children) {
		put_indent(text, depth);
		put_location(text, (*child)->site);
		buffer_put(text, ": ");
		put_name(text, (*child)->routine);
		put_note(text, 0, ":", (*child)->total);
		put_body(text, layout, *child, depth + 1);
	}
	if (layout->with_checksums)
		put_note(text, depth, "!CFGChecksum: ", node->routine->checksum);
	if (node->attributes)
		put_note(text, depth, "!Attributes: ", node->attributes);
	ARRAY_RELEASE(children);
}

static void put_record(struct buffer *text, size_t index, const void *context)
{
	const struct layout *layout = context;
	const struct samples *node = layout->records.items[index];

	buffer_put(text, layout->nested ? "" : "[");
	put_context(text, node);
	put_number(text, layout->nested ? ":" : "]:", node->total);
	put_note(text, 0, ":", node->head);
	put_body(text, layout, node, 1);
}

void write_llvm(FILE *out, const struct sample_tree *tree, bool nested, bool with_checksums)
{
	struct layout layout = {samples_in_order(tree, nested), nested, with_checksums};

	output_each(out, layout.records.count, put_record, &layout);
	ARRAY_RELEASE(layout.records);
}
