/*
 * Little-endian words of 32 bits and counters of 64. After the header, each section is a tag, its
 * length in words and a count of items: the names, the functions, and modules, of which there are
 * none. GCC works the totals out for itself.
 */
#include "compiler/write_afdo.h"

#include "base/output.h"
#include "compiler/write_llvm.h"

#define AFDO_MAGIC 0x67636461
#define AFDO_VERSION 2
#define AFDO_NAMES 0xaa000000
#define AFDO_FUNCTIONS 0xac000000
#define AFDO_MODULES 0xae000000
#define AFDO_CALL_TARGET 7

struct encoder {
	struct buffer functions;
	struct names names;
};

static void put_word(struct buffer *bytes, uint64_t word)
{
	for (int shift = 0; shift < 32; shift += 8)
		buffer_put_char(bytes, (char)(word >> shift));
}

static void put_counter(struct buffer *bytes, uint64_t counter)
{
	put_word(bytes, counter);
	put_word(bytes, counter >> 32);
}

/* GCC's counters are signed. */
static void put_count(struct buffer *bytes, uint64_t count)
{
	put_counter(bytes, MIN(count, INT64_MAX));
}

static void put_location(struct buffer *bytes, uint64_t location)
{
	put_word(bytes, location_line(location) << 16 | location_discriminator(location));
}

static uint32_t name_index(struct encoder *encoder, const struct routine *routine)
{
	return names_add(&encoder->names, span_of(routine->name));
}

static void put_line(struct encoder *encoder, const struct sample_line *line)
{
	struct buffer *bytes = &encoder->functions;
	call_target_list targets = targets_in_order(line);

	put_location(bytes, line->location);
	put_word(bytes, targets.count);
	put_count(bytes, line->count);
	ARRAY_EACH(target, targets) {
		put_word(bytes, AFDO_CALL_TARGET);
		put_counter(bytes, name_index(encoder, target->callee));
		put_count(bytes, target->count);
	}
	ARRAY_RELEASE(targets);
}

static void put_instance(struct encoder *encoder, const struct samples *node)
{
	samples_list children = children_in_order(node);

	put_word(&encoder->functions, name_index(encoder, node->routine));
	put_word(&encoder->functions, node->lines.count);
	put_word(&encoder->functions, children.count);
	ARRAY_EACH(line, node->lines)
		put_line(encoder, line);
	ARRAY_EACH(child, children) {
		put_location(&encoder->functions, (*child)->site);
		put_instance(encoder, *child);
	}
	ARRAY_RELEASE(children);
}

/* Empties `items`. */
static void put_section(struct buffer *file, uint32_t tag, size_t count, struct buffer *items)
{
	put_word(file, tag);
	put_word(file, 1 + (items->count + 3) / 4);
	put_word(file, count);
	buffer_put_span(file, buffer_span(items));
	buffer_release(items);
}

void write_afdo(FILE *out, const struct sample_tree *tree)
{
	samples_list tops = samples_in_order(tree, true);
	struct encoder encoder = {0};
	struct buffer file = {0}, strings = {0};

	names_add(&encoder.names, span_of("")); /* GCC takes index 0 for no name */
	ARRAY_EACH(top, tops) {
		put_count(&encoder.functions, (*top)->head);
		put_instance(&encoder, *top);
	}
	ARRAY_EACH(name, encoder.names.texts) {
		put_word(&strings, span_length(*name) + 1);
		buffer_put_span(&strings, (struct span){name->at, name->end + 1});
	}
	put_word(&file, AFDO_MAGIC);
	put_word(&file, AFDO_VERSION);
	put_word(&file, 0);
	put_section(&file, AFDO_NAMES, encoder.names.texts.count, &strings);
	put_section(&file, AFDO_FUNCTIONS, tops.count, &encoder.functions);
	put_section(&file, AFDO_MODULES, 0, &strings);
	output_drain(out, &file);
	buffer_release(&file);
	names_release(&encoder.names);
	ARRAY_RELEASE(tops);
}
