#include "compiler/counts.h"

#include "binary/instruction.h"
#include "match/mismatch.h"

static int compare_pairs(const void *left, const void *right)
{
	const struct pair *a = left, *b = right;

	return a->from != b->from ? COMPARE(a->from, b->from) : COMPARE(a->to, b->to);
}

void pairs_sum(pair_list *pairs)
{
	size_t kept = 0;

	ARRAY_SORT(*pairs, compare_pairs);
	ARRAY_EACH(pair, *pairs) {
		if (kept && !compare_pairs(pair, &pairs->items[kept - 1]))
			pairs->items[kept - 1].count =
				count_add(pairs->items[kept - 1].count, pair->count);
		else
			pairs->items[kept++] = *pair;
	}
	pairs->count = kept;
}

void activity_release(struct activity *activity)
{
	ARRAY_RELEASE(activity->callers);
	ARRAY_RELEASE(activity->ranges);
	ARRAY_RELEASE(activity->branches);
}

struct gathering {
	struct counts *counts;
	const struct profile *profile;
	const struct target *target;
	struct sweep *code;
	uint64_t checked,
		misplaced; /* counts that could, and that do, show the code to be another */
};

static uint64_t place(const struct gathering *gathering, uint32_t module, uint64_t offset)
{
	uint64_t vaddr;

	if (target_vaddr(gathering->target, module, offset, &vaddr) &&
	    sweep_mark(gathering->code, vaddr))
		return vaddr;
	return OUTSIDE;
}

/* Branches that leave the binary prove nothing, since an interrupt can strike anywhere. */
static void check_branch(struct gathering *gathering, const struct record *record)
{
	uint64_t from;

	if (record->from_module != record->to_module ||
	    !target_vaddr(gathering->target, record->from_module, record->from, &from))
		return;
	gathering->checked = count_add(gathering->checked, record->count);
	if (!(sweep_mark(gathering->code, from) & MARK_BARRIER) &&
	    !flow_is_branch(instruction_at(gathering->target->file, from).flow))
		gathering->misplaced += record->count;
}

static void check_ips(struct gathering *gathering)
{
	struct record_range ips = profile_records(gathering->profile, RECORD_IP);
	uint64_t vaddr;

	for (size_t i = 0; i < ips.count; i++) {
		const struct record *ip = &ips.items[i];

		if (!target_vaddr(gathering->target, ip->from_module, ip->from, &vaddr) ||
		    !sweep_covers(gathering->code, vaddr))
			continue;
		gathering->checked = count_add(gathering->checked, ip->count);
		if (!sweep_mark(gathering->code, vaddr))
			gathering->misplaced += ip->count;
	}
}

static void add_branch(struct gathering *gathering, struct activity *activity,
		       const struct record *record)
{
	uint64_t to = place(gathering, record->to_module, record->to);

	check_branch(gathering, record);
	if (to != OUTSIDE)
		*ARRAY_PUSH(activity->branches) = (struct pair){
			place(gathering, record->from_module, record->from), to, record->count};
}

static void add_range(const struct gathering *gathering, pair_list *ranges, uint32_t module,
		      struct pair range)
{
	range.from = place(gathering, module, range.from);
	range.to = place(gathering, module, range.to);
	if (range.from != OUTSIDE && range.to != OUTSIDE &&
	    sweep_runs_straight(gathering->code, range.from, range.to))
		*ARRAY_PUSH(*ranges) = range;
}

static struct activity *new_activity(struct counts *counts)
{
	struct activity *activity = ARRAY_PUSH(counts->activities);

	*activity = (struct activity){0};
	return activity;
}

static bool is_wanted(const struct gathering *gathering, const struct record *record)
{
	return record->count &&
	       target_owns(gathering->target,
			   record->type == RECORD_IP ? record->from_module : record->to_module);
}

static bool has_records(const struct gathering *gathering, enum record_type type)
{
	struct record_range records = profile_records(gathering->profile, type);

	for (size_t i = 0; i < records.count; i++)
		if (is_wanted(gathering, &records.items[i]))
			return true;
	return false;
}

static void gather_ips(const struct gathering *gathering, pair_list *ranges)
{
	struct record_range ips = profile_records(gathering->profile, RECORD_IP);

	for (size_t i = 0; i < ips.count; i++) {
		const struct record *ip = &ips.items[i];

		if (is_wanted(gathering, ip))
			add_range(gathering, ranges, ip->from_module,
				  (struct pair){ip->from, ip->from, ip->count});
	}
	pairs_sum(ranges);
}

static void gather_traces(struct gathering *gathering, struct activity *activity)
{
	struct record_range traces = profile_records(gathering->profile, RECORD_TRACE);

	for (size_t i = 0; i < traces.count; i++) {
		const struct record *trace = &traces.items[i];

		if (!is_wanted(gathering, trace))
			continue;
		if (trace_has_branch(trace) && trace->kind != KIND_UNTAKEN)
			add_branch(gathering, activity, trace);
		if (trace->run == RUN_TO_END)
			add_range(gathering, &activity->ranges, trace->to_module,
				  (struct pair){trace->to, trace->end, trace->count});
	}
}

/* "0x00001188,0x00001240", or "-". A caller that is no call hides those outside it. */
static void place_callers(const struct gathering *gathering, struct activity *activity,
			  const struct record *record)
{
	struct span text = gathering->profile->callers.texts.items[record->callers];
	uint64_t offset;

	while (span_take(&text, "0x") && span_to_hex(span_take_until(&text, ','), &offset)) {
		uint64_t call = place(gathering, record->to_module, offset);

		if (sweep_mark(gathering->code, call) & MARK_CALL)
			*ARRAY_PUSH(activity->callers) = call;
		else
			activity->callers.count = 0;
		if (activity->callers.count > CALLERS_LIMIT)
			die("a context has over %d callers, which is the limit", CALLERS_LIMIT);
	}
}

static struct activity *activity_of(const struct gathering *gathering, const struct record *record)
{
	struct counts *counts = gathering->counts;
	uint64_t key = (uint64_t)record->to_module << 32 | record->callers;
	uint64_t *number = map_insert(&counts->by_callers, counts->has_contexts ? key : 0);

	if (!*number) {
		*number = counts->activities.count + 1;
		struct activity *activity = new_activity(counts);

		if (counts->has_contexts)
			place_callers(gathering, activity, record);
	}
	return &counts->activities.items[*number - 1];
}

static void gather_contexts(struct gathering *gathering)
{
	struct record_range contexts = profile_records(gathering->profile, RECORD_CONTEXT);

	for (size_t i = 0; i < contexts.count; i++) {
		const struct record *record = &contexts.items[i];

		if (!is_wanted(gathering, record))
			continue;
		struct activity *activity = activity_of(gathering, record);

		if (record->kind == KIND_BRANCH)
			add_branch(gathering, activity, record);
		else
			add_range(gathering, &activity->ranges, record->to_module,
				  (struct pair){record->from, record->to, record->count});
	}
}

/* Two kinds of record may stem from the same samples, so only the richest counts. */
static enum record_type richest_source(const struct gathering *gathering)
{
	bool has_traces = has_records(gathering, RECORD_TRACE);

	if (!has_records(gathering, RECORD_CONTEXT))
		return has_traces ? RECORD_TRACE : RECORD_IP;
	if (has_traces)
		warning("%s has both context and trace records; using the contexts alone, unless --records says otherwise",
			printable(gathering->target->file->path));
	return RECORD_CONTEXT;
}

void counts_gather(struct counts *counts, const struct profile *profile,
		   const struct target *target, struct sweep *code, enum record_type source,
		   bool flat)
{
	struct gathering gathering = {counts, profile, target, code};
	size_t pairs = 0;

	counts->source = source == RECORD_TYPES ? richest_source(&gathering) : source;
	counts->has_contexts = counts->source == RECORD_CONTEXT && !flat;
	gather_ips(&gathering, &counts->ips);
	if (counts->source == RECORD_CONTEXT)
		gather_contexts(&gathering);
	else if (counts->source == RECORD_TRACE)
		gather_traces(&gathering, new_activity(counts));
	else
		gather_ips(&gathering, &new_activity(counts)->ranges);
	if (counts->source == RECORD_IP)
		check_ips(&gathering);
	mismatch_check(target->file, gathering.misplaced, gathering.checked,
		       counts->source == RECORD_IP ? "samples fall inside an instruction"
						   : "branches start at no branch instruction");
	ARRAY_EACH(activity, counts->activities) {
		pairs_sum(&activity->ranges);
		pairs_sum(&activity->branches);
		pairs += activity->ranges.count + activity->branches.count;
	}
	if (!pairs)
		die("no %s record falls on an instruction of %s",
		    source == RECORD_TYPES ? "trace, context or ip" : record_type_names[source],
		    printable(target->file->path));
}

void counts_release(struct counts *counts)
{
	ARRAY_EACH(activity, counts->activities)
		activity_release(activity);
	ARRAY_RELEASE(counts->activities);
	ARRAY_RELEASE(counts->ips);
	map_release(&counts->by_callers);
}
