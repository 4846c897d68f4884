#include "sampleprof/counts.h"

#include "base/parallel.h"

enum {
	TRACES_PER_TASK = 8192,
	STACKS_PER_TASK = 1024,
};

void sample_counter_release(struct sample_counter *counter)
{
	ARRAY_RELEASE(counter->callers);
	ARRAY_RELEASE(counter->ranges);
	ARRAY_RELEASE(counter->branches);
}

struct gathering {
	struct counts *counts;
	const struct resolved_profile *resolved;
	struct instruction_map *code;
	const trace_list *traces;
};

/* This is where the sampled code is first decoded, so it is worth threads. */
static void judge_some(void *context, size_t first, size_t end, unsigned thread)
{
	const struct gathering *job = context;

	(void)thread;
	for (size_t i = first; i < end; i++) {
		const struct trace *trace = &job->traces->items[i];
		bool lands = instruction_map_length(job->code, trace->to);

		job->counts->verdicts.items[i] = (struct trace_verdict){
			.has_branch = lands && kind_has_branch(trace->kind) &&
				      trace->kind != KIND_UNTAKEN,
			.is_from_outside = !instruction_map_length(job->code, trace->from),
			.has_range = range_is_possible(job->code, trace->to, trace->end)};
	}
}

/* Records are sorted, so those that differ only in their callers come one after another. */
static void add_to_whole(pair_list *pairs, uint64_t from, uint64_t to, uint64_t count)
{
	size_t last = pairs->count - 1;

	if (pairs->count && pairs->items[last].from == from && pairs->items[last].to == to)
		weight_add(&pairs->items[last].count, count);
	else
		pairs_add(pairs, from, to, count);
}

static void add_trace(struct counts *counts, struct sample_counter *counter,
		      const struct trace *trace, struct trace_verdict verdict)
{
	uint64_t from = verdict.is_from_outside ? EXTERNAL_ADDRESS : trace->from;

	if (verdict.has_branch)
		pairs_add(&counter->branches, from, trace->to, trace->count);
	if (verdict.has_range)
		pairs_add(&counter->ranges, trace->to, trace->end, trace->count);
	if (verdict.has_branch && counts->has_contexts)
		add_to_whole(&counts->whole.branches, from, trace->to, trace->count);
	if (verdict.has_range && counts->has_contexts)
		add_to_whole(&counts->whole.ranges, trace->to, trace->end, trace->count);
}

/* A caller that is no call hides those outside it. */
static void add_callers(struct sample_counter *counter, const struct gathering *job, uint32_t stack)
{
	const struct resolved_profile *resolved = job->resolved;
	struct stack_frame frame;

	for (size_t i = 0; stacks_frame(&resolved->profile->stacks, stack, i, &frame); i++) {
		uint64_t call = target_vaddr(&resolved->target, frame.module, frame.offset);

		if (flow_is_call(instruction_map_flow(job->code, call)))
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

	while (counts->by_stack.count <= stack)
		*ARRAY_PUSH(counts->by_stack) = 0;

	uint32_t *number = &counts->by_stack.items[stack];

	if (!*number) {
		*ARRAY_PUSH(counts->counters) = (struct sample_counter){0};
		*number = (uint32_t)counts->counters.count;
	}
	return &counts->counters.items[*number - 1];
}

static void finish_some(void *context, size_t first, size_t end, unsigned thread)
{
	const struct gathering *job = context;

	(void)thread;
	for (size_t stack = first; stack < end; stack++) {
		struct sample_counter *counter = counts_under(job->counts, stack);

		if (!counter)
			continue;
		add_callers(counter, job, (uint32_t)stack);
		pairs_sum(&counter->ranges);
		pairs_sum(&counter->branches);
	}
}

static void add_traces(struct counts *counts, const struct resolved_profile *resolved)
{
	const trace_list *traces = &resolved->traces[counts->source];
	struct gathering job = {.counts = counts,
				.resolved = resolved,
				.code = binary_instructions(resolved->binary),
				.traces = traces};

	ARRAY_RESERVE(counts->verdicts, traces->count);
	parallel_ranges(traces->count, TRACES_PER_TASK, judge_some, &job);
	for (size_t i = 0; i < traces->count; i++) {
		const struct trace *trace = &traces->items[i];

		if (trace->count)
			add_trace(counts, counter_of(counts, resolved, trace), trace,
				  counts->verdicts.items[i]);
	}
	parallel_ranges(counts->by_stack.count, STACKS_PER_TASK, finish_some, &job);
}

static void list_callers(struct counts *counts)
{
	struct map seen = {0};

	ARRAY_EACH(counter, counts->counters)
		ARRAY_EACH(call, counter->callers)
			if (!(*map_insert(&seen, *call))++)
				*ARRAY_PUSH(counts->whole.callers) = *call;
	map_release(&seen);
}

void counts_gather(struct counts *counts, const struct resolved_profile *resolved, unsigned usable,
		   enum record_type wanted, bool flat)
{
	const char *path = resolved->binary->file.path;
	size_t pairs = 0;

	counts->source = records_choose(resolved_types(resolved) & usable, wanted);
	counts->has_contexts = counts->source == RECORD_CONTEXT && !flat;
	if (wanted == RECORD_ANY && counts->source == RECORD_CONTEXT &&
	    resolved->traces[RECORD_TRACE].count)
		warning("%s has both context and trace records; using the contexts alone, unless --records says otherwise",
			printable(path));
	if (counts->source != RECORD_ANY)
		add_traces(counts, resolved);
	list_callers(counts);
	ARRAY_EACH(counter, counts->counters)
		pairs += counter->ranges.count + counter->branches.count;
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
	ARRAY_RELEASE(counts->by_stack);
	ARRAY_RELEASE(counts->verdicts);
	sample_counter_release(&counts->whole);
}
