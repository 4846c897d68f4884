#include "sampleprof/counts.h"

void sample_counter_release(struct sample_counter *counter)
{
	ARRAY_RELEASE(counter->callers);
	ARRAY_RELEASE(counter->ranges);
	ARRAY_RELEASE(counter->branches);
}

static uint64_t instruction_or_external(struct instruction_map *code, uint64_t vaddr)
{
	return instruction_map_length(code, vaddr) ? vaddr : EXTERNAL_ADDRESS;
}

static void add_trace(struct sample_counter *counter, struct instruction_map *code,
		      const struct trace *trace)
{
	if (!instruction_map_length(code, trace->to))
		return;
	if (kind_has_branch(trace->kind) && trace->kind != KIND_UNTAKEN)
		pairs_add(&counter->branches, instruction_or_external(code, trace->from), trace->to,
			  trace->count);
	if (range_is_possible(code, trace->to, trace->end))
		pairs_add(&counter->ranges, trace->to, trace->end, trace->count);
}

/* A caller that is no call hides those outside it. */
static void add_callers(struct sample_counter *counter, const struct resolved_profile *resolved,
			uint32_t stack)
{
	struct stack_frame frame;

	for (size_t i = 0; stacks_frame(&resolved->profile->stacks, stack, i, &frame); i++) {
		uint64_t call = target_vaddr(&resolved->target, frame.module, frame.offset);

		if (flow_is_call(instruction_map_flow(binary_instructions(resolved->binary), call)))
			*ARRAY_PUSH(counter->callers) = call;
		else
			counter->callers.count = 0;
		if (counter->callers.count > CALLERS_LIMIT)
			die("a context has over %d callers, which is the limit", CALLERS_LIMIT);
	}
}

static struct sample_counter *counter_of(struct counts *counts,
					 const struct resolved_profile *resolved,
					 const struct trace *trace)
{
	uint32_t stack = counts->has_contexts ? trace_record(resolved, trace)->stack : STACK_EMPTY;
	uint64_t *number = map_insert(&counts->by_callers, stack);

	if (!*number) {
		*ARRAY_PUSH(counts->counters) = (struct sample_counter){0};
		*number = counts->counters.count;
		add_callers(&counts->counters.items[*number - 1], resolved, stack);
	}
	return &counts->counters.items[*number - 1];
}

void counts_gather(struct counts *counts, const struct resolved_profile *resolved, unsigned usable,
		   enum record_type wanted, bool flat)
{
	struct instruction_map *code = binary_instructions(resolved->binary);
	const char *path = resolved->binary->file.path;
	size_t pairs = 0;

	counts->source = records_choose(resolved_types(resolved) & usable, wanted);
	counts->has_contexts = counts->source == RECORD_CONTEXT && !flat;
	if (wanted == RECORD_ANY && counts->source == RECORD_CONTEXT &&
	    resolved->traces[RECORD_TRACE].count)
		warning("%s has both context and trace records; using the contexts alone, unless --records says otherwise",
			printable(path));
	if (counts->source != RECORD_ANY)
		ARRAY_EACH(trace, resolved->traces[counts->source])
			if (trace->count)
				add_trace(counter_of(counts, resolved, trace), code, trace);
	ARRAY_EACH(counter, counts->counters) {
		pairs_sum(&counter->ranges);
		pairs_sum(&counter->branches);
		pairs += counter->ranges.count + counter->branches.count;
	}
	if (!pairs)
		die("no %s record falls on an instruction of %s",
		    wanted == RECORD_ANY ? "trace, context or ip" : record_type_names[wanted],
		    printable(path));
}

void counts_gather_ips(struct counts *counts, const struct resolved_profile *resolved)
{
	struct instruction_map *code = binary_instructions(resolved->binary);

	ARRAY_EACH(sample, resolved->traces[RECORD_IP])
		if (instruction_map_length(code, sample->to))
			pairs_add(&counts->ips, sample->to, sample->to, sample->count);
	pairs_sum(&counts->ips);
}

void counts_release(struct counts *counts)
{
	ARRAY_EACH(counter, counts->counters)
		sample_counter_release(counter);
	ARRAY_RELEASE(counts->counters);
	ARRAY_RELEASE(counts->ips);
	map_release(&counts->by_callers);
}
