/*
 * leaf:300:20          name, total and head count
 *  3: 10 helper:10     line, count and call targets
 *  4.1: square:30      line and discriminator of an inlined call, its name and total
 *   1: 10
 */
#include "format/output_formats.h"

#include "base/io/output.h"

/* The format has no escapes. A name must not start a line, or look like a comment or a context. */
static void put_name(struct buffer *text, const struct source_function *function)
{
	const char *name = function->name;
	size_t start = text->count;

	buffer_put(text, name);
	for (const char *at = name; (at = strchr(at, '\n')); at++)
		text->items[start + (size_t)(at - name)] = '?';
	if (*name && (strchr("#[ \t", *name) || is_digit(*name)))
		text->items[start] = '?';
}

static void put_location(struct buffer *text, uint64_t location)
{
	buffer_put_decimal(text, location_line(location));
	if (location_discriminator(location)) {
		buffer_put_char(text, '.');
		buffer_put_decimal(text, location_discriminator(location));
	}
}

void llvm_text_put_context(struct buffer *text, const struct function_samples *node)
{
	if (!node->parent)
		return;
	if (!samples_is_top(node)) {
		llvm_text_put_context(text, node->parent);
		buffer_put_char(text, ':');
		put_location(text, node->site);
		buffer_put(text, " @ ");
	}
	put_name(text, node->function);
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

struct text_layout {
	samples_list records;
	bool nested; /* otherwise each node is a record of its own, headed by its context in
			brackets */
	bool with_checksums;
};

static void put_body(struct buffer *text, const struct text_layout *layout,
		     const struct function_samples *node, unsigned depth)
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
		put_name(text, (*child)->function);
		put_note(text, 0, ":", (*child)->total);
		put_body(text, layout, *child, depth + 1);
	}
	if (layout->with_checksums)
		put_note(text, depth, "!CFGChecksum: ", node->function->checksum);
	if (node->attributes)
		put_note(text, depth, "!Attributes: ", node->attributes);
	ARRAY_RELEASE(children);
}

static void put_record(struct buffer *text, size_t index, const void *context)
{
	const struct text_layout *layout = context;
	const struct function_samples *node = layout->records.items[index];

	buffer_put(text, layout->nested ? "" : "[");
	llvm_text_put_context(text, node);
	put_number(text, layout->nested ? ":" : "]:", node->total);
	put_note(text, 0, ":", node->head);
	put_body(text, layout, node, 1);
}

void llvm_text_write(FILE *out, const struct output *output)
{
	const struct generator *generator = &output->generator;
	struct text_layout layout = {
		.records = samples_in_order(&generator->tree, generator_nests(generator)),
		.nested = generator_nests(generator),
		.with_checksums = generator_uses_probes(generator),
	};

	if (generator->program.dialect == DIALECT_FLOW_SENSITIVE)
		note("the discriminators are flow-sensitive, which text cannot tell clang; write extbinary, or build with '-mllvm --profile-isfs'");
	output_each(out, layout.records.count, put_record, &layout);
	ARRAY_RELEASE(layout.records);
}
