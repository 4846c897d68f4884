/* Ranges and branches before they meet the source, as other profile generators read them. */

#include "base/io/output.h"
#include "format/output_formats.h"

enum {
	PAGE_SIZE = 4096
};

/* llvm-profgen counts addresses from the page of the first executable segment. */
static uint64_t base_of(const struct elf_file *file)
{
	ARRAY_EACH(segment, file->segments)
		if (segment->executable)
			return segment->vaddr / PAGE_SIZE * PAGE_SIZE;
	return 0;
}

/* Their number, then "130-13e:10" for each. With no `between`, just "130:10". */
static void put_pairs(struct buffer *text, const char *indent, const pair_list *pairs,
		      const char *between, uint64_t base)
{
	buffer_printf(text, "%s%zu\n", indent, pairs->count);
	ARRAY_EACH(pair, *pairs) {
		buffer_put(text, indent);
		buffer_put_hex(text, pair->from - base, 1);
		if (between) {
			buffer_put(text, between);
			buffer_put_hex(text, pair->to - base, 1);
		}
		buffer_put_char(text, ':');
		buffer_put_decimal(text, pair->count);
		buffer_put_char(text, '\n');
	}
}

static void write_counter(FILE *out, const char *context, const struct sample_counter *counter,
			  uint64_t base)
{
	const char *indent = context ? "  " : "";
	struct buffer text = {0};

	if (context)
		buffer_printf(&text, "[%s]\n", context);
	put_pairs(&text, indent, &counter->ranges, "-", base);
	put_pairs(&text, indent, &counter->branches, "->", base);
	output_drain_and_release(out, &text);
}

/* Counters by the text of their context. It starts zeroed. */
struct context_sums {
	struct names contexts;
	ARRAY(struct sample_counter) counters;
	struct buffer context; /* of the next one to be added */
};

static void context_sums_add(struct context_sums *sums, const struct sample_counter *counter)
{
	uint32_t number = names_add(&sums->contexts, buffer_span(&sums->context));

	if (number == sums->counters.count)
		*ARRAY_PUSH(sums->counters) = (struct sample_counter){0};

	struct sample_counter *sum = &sums->counters.items[number];

	ARRAY_APPEND(sum->ranges, counter->ranges);
	ARRAY_APPEND(sum->branches, counter->branches);
	sums->context.count = 0;
}

/* Releases them too. */
static void context_sums_write(FILE *out, struct context_sums *sums, uint64_t base)
{
	uint32_t *order = names_sorted(&sums->contexts);

	for (size_t i = 0; i < sums->counters.count; i++) {
		struct sample_counter *counter = &sums->counters.items[order[i]];

		pairs_sum(&counter->ranges);
		pairs_sum(&counter->branches);
		write_counter(out, names_string(&sums->contexts, order[i]), counter, base);
		sample_counter_release(counter);
	}
	free(order);
	ARRAY_RELEASE(sums->counters);
	names_release(&sums->contexts);
	buffer_release(&sums->context);
}

static void write_line_counters(FILE *out, const struct elf_file *file,
				const struct context_pieces *pieces)
{
	struct context_sums sums = {0};
	struct sample_counter counter = {0};

	for (size_t node = 0; node < pieces->by_node.count; node++) {
		if (!pieces->by_node.items[node])
			continue;
		llvm_text_put_context(&sums.context, sample_tree_node(pieces->tree, node));
		context_pieces_list(pieces, node, &counter);
		context_sums_add(&sums, &counter);
	}
	sample_counter_release(&counter);
	context_sums_write(out, &sums, base_of(file));
}

static void write_probe_counters(FILE *out, const struct elf_file *file,
				 const struct counts *counts, uint64_t max_depth)
{
	struct context_sums sums = {0};
	call_list calls = {0};
	uint64_t base = base_of(file);

	ARRAY_EACH(counter, counts->counters) {
		probe_callers(&calls, counter, max_depth);
		ARRAY_EACH(call, calls) {
			buffer_put(&sums.context, call == calls.items ? "0x" : " @ 0x");
			buffer_put_hex(&sums.context, call->location - base, 1);
		}
		context_sums_add(&sums, counter);
	}
	ARRAY_RELEASE(calls);
	context_sums_write(out, &sums, base);
}

/* llvm-profgen's unsymbolized profile: flat, under call addresses, or under contexts of lines. */
void counters_write(FILE *out, const struct output *output)
{
	const struct generator *generator = &output->generator;
	const struct elf_file *file = generator->program.file;

	if (!generator->counts.has_contexts)
		write_counter(out, NULL, &generator->counts.counters.items[0], base_of(file));
	else if (generator_uses_probes(generator))
		write_probe_counters(out, file, &generator->counts, generator->settings.max_depth);
	else
		write_line_counters(out, file, &generator->pieces);
}

/* AutoFDO wants file offsets, and no branches from outside. */
static void put_in_file(struct buffer *text, const struct elf_file *file, const pair_list *pairs,
			const char *between)
{
	pair_list offsets = {0};

	ARRAY_EACH(pair, *pairs) {
		struct pair offset = *pair;

		if (pair->from != EXTERNAL_ADDRESS &&
		    elf_code_offset(file, pair->from, &offset.from) &&
		    elf_code_offset(file, pair->to, &offset.to))
			*ARRAY_PUSH(offsets) = offset;
	}
	put_pairs(text, "", &offsets, between, 0);
	ARRAY_RELEASE(offsets);
}

/* What create_gcov --profiler=text reads. */
void autofdo_text_write(FILE *out, const struct output *output)
{
	const struct elf_file *file = output->generator.program.file;
	const struct counts *counts = &output->generator.counts;
	const struct sample_counter *counter = &counts->counters.items[0];
	struct buffer text = {0};

	put_in_file(&text, file, counts->source == RECORD_IP ? &(pair_list){0} : &counter->ranges,
		    "-");
	put_in_file(&text, file, &counts->ips, NULL);
	put_in_file(&text, file, &counter->branches, "->");
	output_drain_and_release(out, &text);
}
