/*
 * LLVM's binary sample profiles. Numbers are ULEB128, but for the 64-bit words of the table.
 *
 *	binary		magic, version, summary, names, records
 *	extbinary	magic, version, a table of sections (type, flags, offset, size), the
 *sections
 *
 *	record		head count, body
 *	body		name, total, lines, inlined calls; each list follows its length
 *	line		offset, discriminator, count, targets (name, count)
 *	inlined call	offset, discriminator, body
 *
 * A name is an index into the names or, where records are raw contexts, into the contexts.
 */
#include "base/io/output.h"
#include "format/output_formats.h"
#include "sampleprof/summary.h"

#define MAGIC 0x5350524f46343200 /* "SPROF42", and a byte for the variant */

enum {
	VARIANT_EXTENSIBLE = 4,
	VARIANT_PLAIN = 0xff,
	VERSION = 103,
};

enum section {
	SUMMARY,
	NAMES,
	CONTEXTS,
	RECORDS,
	SYMBOL_LIST,
	INDEX,
	METADATA,
	SECTION_COUNT,
};

/* The file has the sections in the order above. Its table has the index before the records. */
static const struct {
	enum section section;
	uint64_t type;
} table[SECTION_COUNT] = {
	{SUMMARY, 1},  {NAMES, 2},	 {CONTEXTS, 6}, {INDEX, 4},
	{RECORDS, 32}, {SYMBOL_LIST, 3}, {METADATA, 5},
};

/* The high half of each section's flags. */
enum {
	SUMMARY_OF_CONTEXTS = 2,
	SUMMARY_FLOW_SENSITIVE = 4,
	SUMMARY_PREINLINED = 16,
	NAMES_HAVE_UNIQUE_SUFFIX = 4,
	INDEX_ORDERED = 1,
	METADATA_CHECKSUMS = 1,
	METADATA_ATTRIBUTES = 2,
};

struct encoder {
	const struct generator *generator;
	bool nested;
	samples_list records;
	struct names names;
	uint32_t *name_numbers; /* by the number of a function */
	struct buffer sections[SECTION_COUNT];
	uint32_t flags[SECTION_COUNT];
};

static void put_location(struct buffer *bytes, uint64_t location)
{
	buffer_put_uleb128(bytes, location_line(location));
	buffer_put_uleb128(bytes, location_discriminator(location));
}

static uint32_t name_number(const struct encoder *encoder, const struct source_function *function)
{
	return encoder->name_numbers[function->number];
}

static void add_name(struct encoder *encoder, const struct source_function *function)
{
	encoder->name_numbers[function->number] =
		names_add(&encoder->names, span_of(function->name));
}

/* Returns whether the subtree has counts. */
static bool gather_names(struct encoder *encoder, const struct function_samples *node)
{
	bool is_written = node->counted;

	ARRAY_EACH(line, node->lines)
		ARRAY_EACH(target, line->targets)
			if (node->counted)
				add_name(encoder, target->callee);
	ARRAY_EACH(child, node->children)
		is_written |= gather_names(encoder, child->node);
	if (is_written && node->function)
		add_name(encoder, node->function);
	return is_written;
}

static void encode_names(struct encoder *encoder)
{
	size_t functions = encoder->generator->program.functions.list.count;
	struct buffer *bytes = &encoder->sections[NAMES];

	encoder->name_numbers = xcalloc(functions, sizeof(*encoder->name_numbers));
	gather_names(encoder, &encoder->generator->tree.root);

	uint32_t *renumbered = names_sort(&encoder->names);

	for (size_t i = 0; i < functions && encoder->names.texts.count; i++)
		encoder->name_numbers[i] = renumbered[encoder->name_numbers[i]];
	free(renumbered);
	buffer_put_uleb128(bytes, encoder->names.texts.count);
	ARRAY_EACH(name, encoder->names.texts) {
		buffer_put_span(bytes, (struct span){name->at, name->end + 1});
		if (span_find(*name, ".__uniq."))
			encoder->flags[NAMES] = NAMES_HAVE_UNIQUE_SUFFIX;
	}
}

static void encode_summary(struct encoder *encoder)
{
	const struct sample_tree *tree = &encoder->generator->tree;
	struct summary summary = (encoder->nested ? summary_of_nested : summary_of_contexts)(tree);
	struct buffer *bytes = &encoder->sections[SUMMARY];

	buffer_put_uleb128(bytes, summary.total);
	buffer_put_uleb128(bytes, summary.largest);
	buffer_put_uleb128(bytes, summary.largest_head);
	buffer_put_uleb128(bytes, summary.lines);
	buffer_put_uleb128(bytes, summary.functions);
	buffer_put_uleb128(bytes, CUTOFF_COUNT);
	for (size_t i = 0; i < CUTOFF_COUNT; i++) {
		buffer_put_uleb128(bytes, summary.cutoffs[i].millionths);
		buffer_put_uleb128(bytes, summary.cutoffs[i].least);
		buffer_put_uleb128(bytes, summary.cutoffs[i].lines);
	}
}

static void put_line(const struct encoder *encoder, struct buffer *bytes,
		     const struct sample_line *line)
{
	call_target_list targets = targets_in_order(line);

	put_location(bytes, line->location);
	buffer_put_uleb128(bytes, line->count);
	buffer_put_uleb128(bytes, targets.count);
	ARRAY_EACH(target, targets) {
		buffer_put_uleb128(bytes, name_number(encoder, target->callee));
		buffer_put_uleb128(bytes, target->count);
	}
	ARRAY_RELEASE(targets);
}

/* The metadata has the same shape as the bodies, and is written beside them. */
static void encode_body(struct encoder *encoder, const struct function_samples *node, uint64_t name)
{
	samples_list children = encoder->nested ? children_in_order(node) : (samples_list){0};
	struct buffer *body = &encoder->sections[RECORDS], *metadata = &encoder->sections[METADATA];

	buffer_put_uleb128(body, name);
	buffer_put_uleb128(body, node->total);
	buffer_put_uleb128(body, node->lines.count);
	ARRAY_EACH(line, node->lines)
		put_line(encoder, body, line);
	buffer_put_uleb128(body, children.count);

	buffer_put_uleb128(metadata, name);
	if (encoder->flags[METADATA] & METADATA_CHECKSUMS)
		buffer_put_uleb128(metadata, node->function->checksum);
	if (encoder->flags[METADATA] & METADATA_ATTRIBUTES)
		buffer_put_uleb128(metadata, node->attributes);
	if (encoder->nested)
		buffer_put_uleb128(metadata, children.count);

	ARRAY_EACH(child, children) {
		put_location(body, (*child)->site);
		put_location(metadata, (*child)->site);
		encode_body(encoder, *child, name_number(encoder, (*child)->function));
	}
	ARRAY_RELEASE(children);
}

/* Each frame is a name and the location of its call. */
static void put_frames(struct encoder *encoder, const struct function_samples *node, uint64_t site,
		       size_t depth)
{
	struct buffer *bytes = &encoder->sections[CONTEXTS];

	if (samples_is_top(node))
		buffer_put_uleb128(bytes, depth);
	else
		put_frames(encoder, node->parent, node->site, depth + 1);
	buffer_put_uleb128(bytes, name_number(encoder, node->function));
	put_location(bytes, site);
}

static void encode_records(struct encoder *encoder)
{
	struct buffer *sections = encoder->sections;

	buffer_put_uleb128(&sections[INDEX], encoder->records.count);
	buffer_put_uleb128(&sections[CONTEXTS], encoder->nested ? 0 : encoder->records.count);
	for (size_t i = 0; i < encoder->records.count; i++) {
		const struct function_samples *record = encoder->records.items[i];
		uint64_t name = encoder->nested ? name_number(encoder, record->function) : i;

		if (!encoder->nested)
			put_frames(encoder, record, 0, 1);
		buffer_put_uleb128(&sections[INDEX], name);
		buffer_put_uleb128(&sections[INDEX], sections[RECORDS].count);
		buffer_put_uleb128(&sections[RECORDS], record->head);
		encode_body(encoder, record, name);
	}
	if (!encoder->flags[METADATA])
		sections[METADATA].count = 0;
}

/* clang loads a context and those that follow it in the index, for as long as they extend it. */
static void list_depth_first(samples_list *list, const struct function_samples *node)
{
	samples_list children = children_in_order(node);

	ARRAY_EACH(child, children) {
		if ((*child)->counted)
			*ARRAY_PUSH(*list) = *child;
		list_depth_first(list, *child);
	}
	ARRAY_RELEASE(children);
}

static void set_flags(struct encoder *encoder)
{
	const struct generator *generator = encoder->generator;
	uint32_t *flags = encoder->flags;

	if (generator->program.dialect == DIALECT_FLOW_SENSITIVE)
		flags[SUMMARY] |= SUMMARY_FLOW_SENSITIVE;
	if (generator_uses_probes(generator))
		flags[METADATA] |= METADATA_CHECKSUMS;
	if (generator_preinlines(generator)) {
		flags[SUMMARY] |= SUMMARY_PREINLINED;
		flags[METADATA] |= METADATA_ATTRIBUTES;
	}
	if (!encoder->nested) {
		flags[SUMMARY] |= SUMMARY_OF_CONTEXTS;
		flags[METADATA] |= METADATA_ATTRIBUTES;
		flags[INDEX] |= INDEX_ORDERED;
	}
}

static struct encoder encode(const struct generator *generator)
{
	struct encoder encoder = {.generator = generator, .nested = generator_nests(generator)};

	if (encoder.nested)
		encoder.records = samples_in_order(&generator->tree, true);
	else
		list_depth_first(&encoder.records, &generator->tree.root);
	set_flags(&encoder);
	encode_summary(&encoder);
	encode_names(&encoder);
	encode_records(&encoder);
	return encoder;
}

static struct buffer file_start(unsigned variant)
{
	struct buffer start = {0};

	buffer_put_uleb128(&start, MAGIC | variant);
	buffer_put_uleb128(&start, VERSION);
	return start;
}

static void write_and_release(FILE *out, struct buffer *start, struct encoder *encoder)
{
	output_drain_and_release(out, start);
	for (enum section section = 0; section < SECTION_COUNT; section++)
		output_drain_and_release(out, &encoder->sections[section]);
	ARRAY_RELEASE(encoder->records);
	names_release(&encoder->names);
	free(encoder->name_numbers);
}

void extbinary_write(FILE *out, const struct output *output)
{
	struct encoder encoder = encode(&output->generator);
	struct buffer start = file_start(VARIANT_EXTENSIBLE);
	uint64_t offsets[SECTION_COUNT] = {start.count +
					   sizeof(uint64_t) * (1 + 4 * SECTION_COUNT)};

	for (enum section section = 1; section < SECTION_COUNT; section++)
		offsets[section] = offsets[section - 1] + encoder.sections[section - 1].count;
	buffer_put_little_endian(&start, SECTION_COUNT, 8);
	for (size_t i = 0; i < SECTION_COUNT; i++) {
		enum section section = table[i].section;

		buffer_put_little_endian(&start, table[i].type, 8);
		buffer_put_little_endian(&start, (uint64_t)encoder.flags[section] << 32, 8);
		buffer_put_little_endian(&start, offsets[section], 8);
		buffer_put_little_endian(&start, encoder.sections[section].count, 8);
	}
	write_and_release(out, &start, &encoder);
}

void llvm_binary_write(FILE *out, const struct output *output)
{
	const struct generator *generator = &output->generator;

	if (generator->counts.has_contexts || generator->program.dialect != DIALECT_LINES)
		die("the format 'binary' has no room for contexts, pseudo probes or flow-sensitive discriminators; choose extbinary");

	struct encoder encoder = encode(generator);
	struct buffer start = file_start(VARIANT_PLAIN);

	encoder.sections[CONTEXTS].count = encoder.sections[INDEX].count = 0;
	write_and_release(out, &start, &encoder);
}
