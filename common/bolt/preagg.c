/*
 * BOLT's pre-aggregated text. Addresses are bare hex, and 0 is outside the binary.
 *
 *   T from to end count     a branch, then a run; R if the branch is said to be a return
 *   B from to count mispredicts
 *   F start end count       a run; f if it was entered from outside, r if by a return
 *   E event, S address count     plain samples
 *
 * BOLT 16 to 21 know only B, F and f.
 */
#include "base/output.h"
#include "bolt/result.h"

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

static void put_run(struct buffer *text, const struct trace *trace)
{
	put_address(text, trace->to);
	put_address(text, trace->end);
	put_count(text, trace->count);
	buffer_put_char(text, '\n');
}

static bool same_branch(const struct trace *a, const struct trace *b)
{
	return a->from == b->from && a->to == b->to;
}

/* One B for each branch, where its first trace stands. T has the counts but no mispredicts. */
static void put_branch(struct buffer *text, const struct traces *traces, size_t index,
		       bool with_count)
{
	const struct trace *first = &traces->list.items[index];
	uint64_t count = 0, mispredicts = 0;

	if (!trace_branches(first) || (index && same_branch(first - 1, first)))
		return;
	for (size_t i = index; i < traces->list.count && same_branch(first, &traces->list.items[i]);
	     i++) {
		count = count_add(count, with_count ? traces->list.items[i].count : 0);
		mispredicts = count_add(mispredicts, traces->list.items[i].mispredicts);
	}
	if (!count && !mispredicts)
		return;
	buffer_put_char(text, 'B');
	put_address(text, first->from);
	put_address(text, first->to);
	put_count(text, count);
	put_count(text, mispredicts);
	buffer_put_char(text, '\n');
}

static void format_trace(struct buffer *text, size_t index, const void *context)
{
	const struct traces *traces = context;
	const struct trace *trace = &traces->list.items[index];

	if (trace->count && trace_branches(trace)) {
		buffer_put_char(text, trace->declares_return ? 'R' : 'T');
		put_address(text, trace->from);
		put_run(text, trace);
	} else if (trace->count && trace->end != END_UNKNOWN) {
		buffer_put(text, trace->from == FROM_NO_BRANCH ? "F"
				 : trace->from == FROM_RETURN  ? "r"
							       : "f");
		put_run(text, trace);
	}
	put_branch(text, traces, index, false);
}

static void format_legacy_trace(struct buffer *text, size_t index, const void *context)
{
	const struct result *result = context;
	const struct trace *trace = &result->traces.list.items[index];
	const struct function *function = function_at(&result->functions, trace->to);

	put_branch(text, &result->traces, index, true);
	if (!trace->count || !function || !trace->end || trace->end == END_UNKNOWN)
		return;
	buffer_put(text, trace->from == FROM_NO_BRANCH || function_holds(function, trace->from)
				 ? "F"
				 : "f");
	put_run(text, trace);
}

static void format_sample(struct buffer *text, size_t index, const void *context)
{
	const struct edge *sample = (const struct edge *)context + index;

	buffer_put_char(text, 'S');
	put_address(text, sample->from);
	put_count(text, sample->count);
	buffer_put_char(text, '\n');
}

static void write_events(FILE *out, const struct counters *events)
{
	uint32_t *order = names_sorted(&events->names);
	struct buffer text = {0};

	for (size_t i = 0; i < events->counts.count; i++) {
		buffer_put(&text, "E ");
		samples_put_event(&text, events, order[i]);
		buffer_put_char(&text, '\n');
	}
	output_drain(out, &text);
	buffer_release(&text);
	free(order);
}

void preagg_write(FILE *out, const struct result *result)
{
	if (result->events)
		write_events(out, result->events);
	output_each(out, result->samples.count, format_sample, result->samples.items);
	output_each(out, result->traces.list.count, format_trace, &result->traces);
}

void preagg_legacy_write(FILE *out, const struct result *result)
{
	output_each(out, result->traces.list.count, format_legacy_trace, result);
}
