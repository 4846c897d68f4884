/*
 * The file that gcc -fauto-profile reads, in little-endian words of 32 bits and counters of 64.
 * After the header, each section is a tag, its length in words and a count of items: the names, the
 * functions, and modules, of which there are none. GCC works the totals out for itself.
 *
 * Version 1 measures strings in words, not bytes, and ends with a working set. Version 3 starts
 * with a summary, and adds a source file to each name and the time of its first sample to each
 * function.
 */
#include "base/io/output.h"
#include "format/output_formats.h"
#include "format/signed_count.h"
#include "sampleprof/summary.h"

#define AFDO_MAGIC 0x67636461
#define AFDO_SUMMARY 0xa8000000
#define AFDO_NAMES 0xaa000000
#define AFDO_FUNCTIONS 0xac000000
#define AFDO_MODULES 0xae000000
#define AFDO_WORKING_SET 0xaf000000
#define AFDO_WORKING_SET_STEPS 128
#define AFDO_NO_FILE 0xffffffff
#define AFDO_CALL_TARGET 7

struct encoder {
	enum gcov_version version;
	struct buffer functions;
	struct map indexes; /* from the number of a function to its index in the names */
	ARRAY(const struct source_function *) named;
};

static void put_word(struct buffer *bytes, uint64_t word)
{
	buffer_put_little_endian(bytes, word, 4);
}

static void put_counter(struct buffer *bytes, uint64_t counter)
{
	require_signed_count(counter, "GCC");
	buffer_put_little_endian(bytes, counter, 8);
}

static void put_string(struct buffer *bytes, struct span text, enum gcov_version version)
{
	size_t unit = version == GCOV_GCC_11 ? 4 : 1, length = span_length(text) / unit + 1;

	put_word(bytes, length);
	buffer_put_span(bytes, text);
	buffer_put_little_endian(bytes, 0, length * unit - span_length(text));
}

static void put_location(struct buffer *bytes, uint64_t location)
{
	put_word(bytes, location_line(location) << 16 | location_discriminator(location));
}

static uint32_t name_index(struct encoder *encoder, const struct source_function *function)
{
	uint64_t *index = map_insert(&encoder->indexes, function->number);

	if (!*index) {
		*index = encoder->named.count;
		*ARRAY_PUSH(encoder->named) = function;
	}
	return (uint32_t)*index;
}

static void put_line(struct encoder *encoder, const struct sample_line *line)
{
	struct buffer *bytes = &encoder->functions;
	call_target_list targets = targets_in_order(line);

	put_location(bytes, line->location);
	put_word(bytes, targets.count);
	put_counter(bytes, line->count);
	ARRAY_EACH(target, targets) {
		put_word(bytes, AFDO_CALL_TARGET);
		put_counter(bytes, name_index(encoder, target->callee));
		put_counter(bytes, target->count);
	}
	ARRAY_RELEASE(targets);
}

/* GCC 12 and earlier keep only a line's last entry, so the hottest discriminator goes last. */
static int compare_lines(const void *left, const void *right)
{
	const struct sample_line *a = left, *b = right;

	if (location_line(a->location) == location_line(b->location) && a->count != b->count)
		return COMPARE(a->count, b->count);
	return COMPARE(a->location, b->location);
}

static void put_instance(struct encoder *encoder, const struct function_samples *node)
{
	samples_list children = children_in_order(node);
	ARRAY(struct sample_line) lines = {0};

	put_word(&encoder->functions, name_index(encoder, node->function));
	put_word(&encoder->functions, node->lines.count);
	put_word(&encoder->functions, children.count);
	ARRAY_APPEND(lines, node->lines);
	ARRAY_SORT(lines, compare_lines);
	ARRAY_EACH(line, lines)
		put_line(encoder, line);
	ARRAY_EACH(child, children) {
		put_location(&encoder->functions, (*child)->site);
		put_instance(encoder, *child);
	}
	ARRAY_RELEASE(lines);
	ARRAY_RELEASE(children);
}

static void put_summary(struct buffer *file, const struct sample_tree *tree)
{
	struct summary summary = summary_of_nested(tree);

	put_word(file, AFDO_SUMMARY);
	put_counter(file, summary.total);
	put_counter(file, summary.largest);
	put_counter(file, summary.largest_head);
	put_counter(file, summary.lines);
	put_counter(file, summary.functions);
	put_counter(file, CUTOFF_COUNT);
	for (size_t i = 0; i < CUTOFF_COUNT; i++) {
		put_word(file, summary.cutoffs[i].millionths);
		put_counter(file, summary.cutoffs[i].least);
		put_counter(file, summary.cutoffs[i].lines);
	}
}

/* Empties `items`. */
static void put_section(struct buffer *file, uint32_t tag, struct buffer *items)
{
	put_word(file, tag);
	put_word(file, (items->count + 3) / 4);
	buffer_put_span(file, buffer_span(items));
	buffer_release(items);
}

/* For each step's share of the total: how many lines hold it, and the least of their counts. */
static void put_working_set(struct buffer *file, const struct sample_tree *tree)
{
	struct summary summary = summary_of_nested(tree);
	struct buffer steps = {0};

	for (uint32_t step = 1; step <= AFDO_WORKING_SET_STEPS; step++) {
		const struct cutoff *cutoff = summary_cutoff(
			&summary, MIN(step * 1000000 / AFDO_WORKING_SET_STEPS, 999000));

		put_word(&steps, cutoff->lines);
		put_counter(&steps, cutoff->least);
	}
	put_section(file, AFDO_WORKING_SET, &steps);
}

static void put_names(struct buffer *file, const struct encoder *encoder)
{
	bool has_files = encoder->version == GCOV_GCC_16;
	struct buffer items = {0}, names = {0};
	struct names files = {0};

	put_word(&names, encoder->named.count);
	ARRAY_EACH(named, encoder->named) {
		const char *source = (*named)->file;

		put_string(&names, span_of((*named)->name), encoder->version);
		if (has_files)
			put_word(&names,
				 source ? names_add(&files, span_of(source)) : AFDO_NO_FILE);
	}
	if (has_files)
		put_word(&items, files.texts.count);
	ARRAY_EACH(source, files.texts)
		put_string(&items, *source, encoder->version);
	buffer_put_span(&items, buffer_span(&names));
	put_section(file, AFDO_NAMES, &items);
	buffer_release(&names);
	names_release(&files);
}

void afdo_write(FILE *out, const struct output *output)
{
	const struct sample_tree *tree = &output->generator.tree;
	samples_list tops = samples_in_order(tree, true);
	struct encoder encoder = {.version = output->generator.gcov_version};
	struct buffer file = {0}, modules = {0};

	*ARRAY_PUSH(encoder.named) =
		&(struct source_function){.name = ""}; /* GCC takes index 0 for no name */
	put_word(&encoder.functions, tops.count);
	ARRAY_EACH(top, tops) {
		put_counter(&encoder.functions, (*top)->head);
		if (encoder.version == GCOV_GCC_16)
			put_counter(&encoder.functions, 0); /* counted records have no times */
		put_instance(&encoder, *top);
	}
	put_word(&modules, 0);

	put_word(&file, AFDO_MAGIC);
	put_word(&file, encoder.version);
	put_word(&file, 0);
	if (encoder.version == GCOV_GCC_16)
		put_summary(&file, tree);
	put_names(&file, &encoder);
	put_section(&file, AFDO_FUNCTIONS, &encoder.functions);
	put_section(&file, AFDO_MODULES, &modules);
	if (encoder.version == GCOV_GCC_11)
		put_working_set(&file, tree);
	output_drain_and_release(out, &file);
	ARRAY_RELEASE(encoder.named);
	map_release(&encoder.indexes);
	ARRAY_RELEASE(tops);
}
