#include "bolt/traces.h"

#include "base/parallel.h"
#include "binary/instruction.h"

enum {
	TRACES_PER_TASK = 8192
};

struct collector {
	struct trace *traces;
	struct record_range records;
	const struct target *target;
	const struct code *code;
	struct misfit *misfits; /* by task */
};

static uint64_t address_of(const struct target *target, uint32_t module, uint64_t offset)
{
	uint64_t vaddr;

	return target_vaddr(target, module, offset, &vaddr) && vaddr < FROM_RETURN
		       ? vaddr
		       : ADDRESS_OUTSIDE;
}

static uint64_t source_of(const struct target *target, const struct record *record)
{
	switch (record->kind) {
	case KIND_NONE:
		return FROM_NO_BRANCH;
	case KIND_ENTERED:
		return FROM_ELSEWHERE;
	case KIND_RETURNED:
		return FROM_RETURN;
	default: {
		uint64_t from = address_of(target, record->from_module, record->from);

		return !from && record->kind == KIND_DECLARED_RET ? FROM_RETURN : from;
	}
	}
}

static struct trace trace_of(const struct target *target, const struct record *record)
{
	struct trace trace = {
		.from = source_of(target, record),
		.to = address_of(target, record->to_module, record->to),
		.end = record->run == RUN_UNKNOWN ? END_UNKNOWN : ADDRESS_OUTSIDE,
		.count = record->count,
		.mispredicts = record->mispredicts,
	};

	if (record->run == RUN_TO_END)
		trace.end = address_of(target, record->to_module, record->end);
	trace.declares_return = record->kind == KIND_DECLARED_RET && trace_branches(&trace);
	trace.returns = trace.from == FROM_RETURN;
	return trace;
}

/*
 * Interrupts and faults strike anywhere. Peers' files give other modules' addresses as if they were
 * the binary's, so there an address outside the code proves nothing.
 */
static bool can_check(const struct target *target, const struct record *record,
		      const struct trace *trace)
{
	if (!trace_branches(trace) || (record->kind >= KIND_IRQ && record->kind < KIND_UNTAKEN))
		return false;
	return trace->from || (target_owns(target, record->from_module) &&
			       target->modules[record->from_module].in_file_offsets);
}

/* What the code says about the address that a branch starts at. */
struct origin {
	uint64_t vaddr;
	bool branches, returns;
};

static struct origin origin_at(const struct collector *collector, uint64_t vaddr)
{
	const struct code *code = collector->code;
	enum flow flow = vaddr ? instruction_at(collector->target->file, vaddr).flow : FLOW_INVALID;

	return (struct origin){
		.vaddr = vaddr,
		.branches = (flow_is_branch(flow) || flow == FLOW_SYSTEM) &&
			    !(code && code_is_abandoned(code, vaddr)),
		/* To BOLT, a return from code in no function is just a branch from outside. */
		.returns = flow == FLOW_RETURN && (!code || code_function_number(code, vaddr)),
	};
}

static void collect_some(void *context, size_t task, unsigned thread)
{
	const struct collector *collector = context;
	const struct target *target = collector->target;
	size_t end = MIN((task + 1) * TRACES_PER_TASK, collector->records.count);
	struct origin origin = {ADDRESS_OUTSIDE};
	struct misfit misfit = {0};

	(void)thread;
	for (size_t i = task * TRACES_PER_TASK; i < end; i++) {
		const struct record *record = &collector->records.items[i];
		struct trace *trace = &collector->traces[i];

		*trace = trace_of(target, record);
		if (collector->code)
			trace->function = code_function_number(collector->code, trace->to);
		if (!trace_branches(trace) || !instruction_knows_machine(target->file))
			continue;
		if (trace->from != origin.vaddr)
			origin = origin_at(collector, trace->from);
		trace->returns = origin.returns;
		if (can_check(target, record, trace))
			misfit_add(&misfit, trace->count, origin.branches);
	}
	collector->misfits[task] = misfit;
}

/* One declaration holds for every trace from that address. */
static void spread_declared_returns(struct traces *traces)
{
	struct map declared = {0};

	ARRAY_EACH(trace, traces->list)
		if (trace->declares_return)
			map_insert(&declared, trace->from);
	for (size_t i = 0; declared.count && i < traces->list.count; i++)
		traces->list.items[i].returns |=
			map_find(&declared, traces->list.items[i].from) != NULL;
	map_release(&declared);
}

void traces_collect(struct traces *traces, const struct profile *profile,
		    const struct target *target, const struct code *code)
{
	struct record_range records = profile_records(profile, RECORD_TRACE);
	size_t tasks = (records.count + TRACES_PER_TASK - 1) / TRACES_PER_TASK;

	*traces = (struct traces){0};
	ARRAY_RESERVE(traces->list, records.count);
	traces->list.count = records.count;
	struct collector collector = {traces->list.items, records, target, code,
				      xcalloc(tasks, sizeof(struct misfit))};

	parallel_for(tasks, collect_some, &collector);
	for (size_t i = 0; i < tasks; i++) {
		weight_add(&traces->branches.checked, collector.misfits[i].checked);
		weight_add(&traces->branches.misplaced, collector.misfits[i].misplaced);
	}
	free(collector.misfits);
	spread_declared_returns(traces);
}

/* The mean length of the runs after the same branch; with none, just enough to leave `to`. */
static uint64_t likely_length(const struct trace *first, const struct trace *end,
			      const struct elf_file *file)
{
	unsigned __int128 bytes = 0, runs = 0;

	for (const struct trace *trace = first; trace < end; trace++) {
		if (trace->end == END_UNKNOWN || !trace_branches(trace))
			continue;
		if (trace->end > trace->to)
			bytes += (unsigned __int128)(trace->end - trace->to) * trace->count;
		runs += trace->count;
	}
	if (runs)
		return (uint64_t)(bytes / runs);
	enum flow flow = instruction_at(file, first->to).flow;

	return flow != FLOW_INVALID && (!flow_is_branch(flow) || flow_is_conditional(flow));
}

static bool same_branch(const struct record *a, const struct record *b)
{
	return a->from_module == b->from_module && a->from == b->from &&
	       a->to_module == b->to_module && a->to == b->to;
}

void traces_impute(struct traces *traces, const struct profile *profile,
		   const struct elf_file *file)
{
	struct record_range records = profile_records(profile, RECORD_TRACE);
	struct trace *all = traces->list.items;

	for (size_t first = 0, end = 0; first < records.count; first = end) {
		while (end < records.count &&
		       same_branch(&records.items[first], &records.items[end]))
			end++;
		if (!all[first].to)
			continue;
		uint64_t likely_end = all[first].to + likely_length(all + first, all + end, file);

		for (size_t i = first; i < end; i++)
			if (all[i].end == END_UNKNOWN)
				all[i].end = likely_end;
	}
}

static int compare_traces(const void *left, const void *right)
{
	const struct trace *a = left, *b = right;

	if (a->from != b->from)
		return COMPARE(a->from, b->from);
	if (a->to != b->to)
		return COMPARE(a->to, b->to);
	return a->end != b->end ? COMPARE(a->end, b->end)
				: COMPARE(a->declares_return, b->declares_return);
}

void traces_sum(struct traces *traces)
{
	struct trace *all = traces->list.items;
	size_t kept = 0;

	ARRAY_EACH(trace, traces->list)
		if (trace->to || (trace->from && trace_branches(trace)))
			all[kept++] = *trace;
	traces->list.count = kept;
	ARRAY_SORT(traces->list, compare_traces);
	kept = 0;
	ARRAY_EACH(trace, traces->list) {
		if (!kept || compare_traces(&all[kept - 1], trace)) {
			all[kept++] = *trace;
			continue;
		}
		all[kept - 1].count = count_add(all[kept - 1].count, trace->count);
		all[kept - 1].mispredicts =
			count_add(all[kept - 1].mispredicts, trace->mispredicts);
	}
	traces->list.count = kept;
}

void traces_release(struct traces *traces)
{
	ARRAY_RELEASE(traces->list);
}
