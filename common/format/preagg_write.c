#include "base/io/output.h"
#include "format/output_formats.h"
#include "format/preagg.h"
#include "format/signed_count.h"

/* The traces as records, with BOLT's own stand-ins for addresses, sorted and summed. */
struct writer {
	struct record *traces;
	size_t count;
	const struct functions *functions;
};

static uint64_t address_of(uint64_t vaddr)
{
	return vaddr < PREAGG_RETURNED ? vaddr : 0;
}

static uint64_t source_of(const struct trace *trace)
{
	if (kind_has_branch(trace->kind))
		return address_of(trace->from);
	return trace->kind == KIND_ENTERED    ? PREAGG_ENTERED
	       : trace->kind == KIND_RETURNED ? PREAGG_RETURNED
					      : PREAGG_NONE;
}

static bool same_branch(const struct record *a, const struct record *b)
{
	return a->from == b->from && a->to == b->to;
}

/* perf2bolt adds up the traces of a branch, as a B record does. */
static void require_signed_branches(const struct writer *writer)
{
	struct record sum = {0};

	for (const struct record *trace = writer->traces; trace < writer->traces + writer->count;
	     trace++) {
		if (trace->from < PREAGG_RETURNED && same_branch(&sum, trace))
			record_add(&sum, trace);
		else
			sum = *trace;
		require_signed_count(MAX(sum.count, sum.mispredicts), "perf2bolt");
	}
}

static void write_traces(FILE *out, const struct bolt_profile *bolt,
			 void (*format)(struct buffer *text, size_t index, const void *writer))
{
	struct writer writer = {.traces = xcalloc(bolt->traces->count, sizeof(*writer.traces)),
				.functions = bolt->code.functions};

	ARRAY_EACH(trace, *bolt->traces)
		writer.traces[writer.count++] = (struct record){
			.from = source_of(trace),
			.to = address_of(trace->to),
			.end = trace->has_range ? address_of(trace->end) : PREAGG_NONE,
			.kind = trace->kind == KIND_DECLARED_RET ? KIND_DECLARED_RET : KIND_UNKNOWN,
			.count = trace->count,
			.mispredicts = trace->mispredicts,
		};
	writer.count = records_sum(writer.traces, writer.count, 0);
	require_signed_branches(&writer);
	output_each(out, writer.count, format, &writer);
	free(writer.traces);
}

static void put_address(struct buffer *text, uint64_t address)
{
	buffer_put_char(text, ' ');
	buffer_put_hex(text, address, 1);
}

static void put_count(struct buffer *text, uint64_t count)
{
	buffer_put_char(text, ' ');
	buffer_put_decimal(text, count);
}

static void put_range(struct buffer *text, const struct record *trace)
{
	put_address(text, trace->to);
	put_address(text, trace->end);
	put_count(text, trace->count);
	buffer_put_char(text, '\n');
}

/* One B for each branch, where its first trace stands. T has the counts but no mispredicts. */
static void put_branch(struct buffer *text, const struct writer *writer, size_t index,
		       bool with_count)
{
	const struct record *first = &writer->traces[index];
	struct record sum = {0};

	if (first->from >= PREAGG_RETURNED || (index && same_branch(first - 1, first)))
		return;
	for (size_t i = index; i < writer->count && same_branch(first, &writer->traces[i]); i++) {
		sum.count = count_add(sum.count, with_count ? writer->traces[i].count : 0);
		sum.mispredicts = count_add(sum.mispredicts, writer->traces[i].mispredicts);
	}
	if (!sum.count && !sum.mispredicts)
		return;
	buffer_put_char(text, 'B');
	put_address(text, first->from);
	put_address(text, first->to);
	put_count(text, sum.count);
	put_count(text, sum.mispredicts);
	buffer_put_char(text, '\n');
}

static void format_trace(struct buffer *text, size_t index, const void *writer)
{
	const struct record *trace = &((const struct writer *)writer)->traces[index];

	if (trace->count && trace->from < PREAGG_RETURNED) {
		buffer_put_char(text, trace->kind == KIND_DECLARED_RET ? 'R' : 'T');
		put_address(text, trace->from);
		put_range(text, trace);
	} else if (trace->count && trace->end != PREAGG_NONE) {
		buffer_put(text, trace->from == PREAGG_NONE	  ? "F"
				 : trace->from == PREAGG_RETURNED ? "r"
								  : "f");
		put_range(text, trace);
	}
	put_branch(text, writer, index, false);
}

static void format_legacy_trace(struct buffer *text, size_t index, const void *context)
{
	const struct writer *writer = context;
	const struct record *trace = &writer->traces[index];
	const struct function *function = function_at(writer->functions, trace->to);

	put_branch(text, writer, index, true);
	if (!trace->count || !function || !trace->end || trace->end == PREAGG_NONE)
		return;
	buffer_put(text,
		   trace->from == PREAGG_NONE || function_holds(function, trace->from) ? "F" : "f");
	put_range(text, trace);
}

static void format_sample(struct buffer *text, size_t index, const void *samples)
{
	const struct pair *sample = (const struct pair *)samples + index;

	buffer_put_char(text, 'S');
	put_address(text, sample->from);
	put_count(text, sample->count);
	buffer_put_char(text, '\n');
}

void preagg_write(FILE *out, const struct output *output)
{
	const struct bolt_profile *bolt = &output->bolt;

	require_signed_pairs(&bolt->samples, "perf2bolt");
	ARRAY_EACH(event, bolt->events.texts)
		fprintf(out, "E %s\n", event->at);
	output_each(out, bolt->samples.count, format_sample, bolt->samples.items);
	if (bolt->traces)
		write_traces(out, bolt, format_trace);
}

void preagg_legacy_write(FILE *out, const struct output *output)
{
	write_traces(out, &output->bolt, format_legacy_trace);
}
