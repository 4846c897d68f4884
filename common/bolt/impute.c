#include "bolt/edges.h"

/* The mean length of the ranges after the same branch; with none, just enough to leave `to`. */
static uint64_t likely_length(const struct trace *first, const struct trace *end,
			      const struct elf_file *file)
{
	unsigned __int128 bytes = 0, ranges = 0;

	for (const struct trace *trace = first; trace < end; trace++) {
		if (!trace->has_range || !kind_has_branch(trace->kind))
			continue;
		if (trace->end != OUTSIDE && trace->end > trace->to)
			bytes += (unsigned __int128)(trace->end - trace->to) * trace->count;
		ranges += trace->count;
	}
	if (ranges)
		return (uint64_t)(bytes / ranges);

	enum flow flow = instruction_at(file, first->to).flow;

	return flow != FLOW_INVALID && (!flow_is_branch(flow) || flow_is_conditional(flow));
}

static bool same_branch(const struct record *a, const struct record *b)
{
	return a->from_module == b->from_module && a->from == b->from &&
	       a->to_module == b->to_module && a->to == b->to;
}

void impute_ranges(struct resolved_profile *resolved)
{
	const trace_list *traces = &resolved->traces[RECORD_TRACE];
	struct trace *past = traces->items + traces->count;

	for (struct trace *first = traces->items, *end = first; first < past; first = end) {
		while (end < past &&
		       same_branch(trace_record(resolved, first), trace_record(resolved, end)))
			end++;
		if (first->to == OUTSIDE)
			continue;

		uint64_t likely_end =
			first->to + likely_length(first, end, &resolved->binary->file);

		for (struct trace *trace = first; trace < end; trace++) {
			trace->end = trace->has_range ? trace->end : likely_end;
			trace->has_range = true;
		}
	}
}
