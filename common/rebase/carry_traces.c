/*
 * A trace is a branch and the range after it. Where both are in code that is intact, or in other
 * modules, it is carried whole. Otherwise its halves go their own ways: those in changed functions
 * are replaced by the repaired flow, and in the end all are joined again where they meet.
 */
#include "rebase/carrier.h"

struct halves {
	struct carrier *carrier;
	ARRAY(struct record) branches; /* into the new build, with `to` still an address */
	pair_list ranges;
	bool has_kinds; /* the recording told the type of each branch */
};

uint64_t branch_destination(const struct place *from, const struct place *to, enum flow flow)
{
	if (from->new_target && from->old_target == to->old)
		return from->new_target;
	if (flow == FLOW_RETURN && (!from->is_intact || !to->is_intact || to->follows_other_call))
		return OUTSIDE;
	return to->arrival;
}

uint64_t range_end(const struct carrier *carrier, const struct place *start,
		   const struct place *end)
{
	if (!end->is_intact)
		return OUTSIDE;
	if (end->new - start->new == end->old - start->old)
		return end->new;
	const struct functions *functions = &carrier->new->functions;

	return function_at(functions, start->new) == function_at(functions, end->new) ? end->new
										      : OUTSIDE;
}

/* `end` is OUTSIDE for a range that is not known. */
static void emit(const struct carrier *carrier, struct record record, uint64_t to, uint64_t end)
{
	carrier_set_to(carrier, &record, to);
	record.end = carrier_locate(carrier, end).offset;
	if (end != OUTSIDE)
		record.range = RANGE_TO_END;
	if (record.from_module || record.to_module)
		record_table_add(&carrier->output->records, &record);
}

static void emit_range(const struct carrier *carrier, enum branch_kind kind,
		       const struct pair *range)
{
	emit(carrier, (struct record){.type = RECORD_TRACE, .kind = kind, .count = range->count},
	     range->from, range->to);
}

/* The trace leads out of the old build. What it says of another module must not change. */
static void carry_departure(struct carrier *carrier, const struct trace *trace)
{
	const struct place *from = code_map_at(&carrier->map, trace->from);
	struct record record = *trace_record(carrier->old, trace);

	carrier_set_from(carrier, &record,
			 from->does_the_same && !from->is_replayed ? from->new : OUTSIDE);
	if (carrier->is_old[record.to_module] || !record.to_module) {
		record.range = RANGE_UNKNOWN;
		emit(carrier, record, OUTSIDE, OUTSIDE);
	} else {
		record_table_add(&carrier->output->records, &record);
	}
}

static bool comes_from_return(const struct trace *trace)
{
	/* Arm SPE has only one kind for a return and an indirect call or jump. */
	return trace->flow == FLOW_RETURN ||
	       (trace->kind == KIND_RET && trace->flow == FLOW_INVALID) ||
	       trace->kind == KIND_DECLARED_RET || trace->kind == KIND_RETURNED;
}

/* Sets the record's source, and returns where its branch leads now, or OUTSIDE. */
static uint64_t carry_branch(const struct carrier *carrier, const struct trace *trace,
			     struct record *record)
{
	const struct place *from = code_map_at(&carrier->map, trace->from);
	const struct place *to = code_map_at(&carrier->map, trace->to);

	if (carrier->is_old[record->from_module])
		carrier_set_from(carrier, record, OUTSIDE);
	if (trace->from == OUTSIDE)
		return to->follows_other_call ? OUTSIDE : to->arrival;
	if (from->is_replayed || !(from->is_intact || from->does_the_same))
		return OUTSIDE;

	uint64_t destination = branch_destination(from, to, trace->flow);

	if (destination != OUTSIDE)
		carrier_set_from(carrier, record, from->new);
	return destination;
}

static void carry_arrival(struct halves *halves, const struct trace *trace)
{
	struct carrier *carrier = halves->carrier;
	const struct place *to = code_map_at(&carrier->map, trace->to);
	struct record record = *trace_record(carrier->old, trace);
	uint64_t destination = carry_branch(carrier, trace, &record);
	uint64_t end = to->is_intact
			       ? range_end(carrier, to, code_map_at(&carrier->map, trace->end))
			       : OUTSIDE;

	carrier_account(carrier, to->fate, trace->count);
	if (to->is_intact && destination == to->new) {
		record.range = trace->has_range ? RANGE_INVALID : RANGE_UNKNOWN;
		if (end != OUTSIDE || kind_has_branch(trace->kind))
			emit(carrier, record, destination, end);
		return;
	}
	if (end != OUTSIDE && comes_from_return(trace))
		emit_range(carrier, KIND_RETURNED,
			   &(struct pair){.from = to->new, .to = end, .count = trace->count});
	else if (end != OUTSIDE)
		pairs_add(&halves->ranges, to->new, end, trace->count);
	if (!kind_has_branch(trace->kind))
		return;
	record.range = RANGE_UNKNOWN;
	record.to = destination;
	if (destination == OUTSIDE)
		emit(carrier, record, OUTSIDE, OUTSIDE);
	else
		*ARRAY_PUSH(halves->branches) = record;
}

static enum branch_kind kind_of_flow(enum flow flow)
{
	if (flow_is_conditional(flow))
		return KIND_COND;
	if (flow == FLOW_CALL)
		return KIND_CALL;
	return flow == FLOW_JUMP ? KIND_UNCOND : KIND_IND;
}

static void add_replayed(struct halves *halves)
{
	struct carrier *carrier = halves->carrier;
	const struct elf_file *file = &carrier->new->file;

	ARRAY_EACH(branch, carrier->map.changed.branches) {
		struct record record = {.type = RECORD_TRACE,
					.count = branch->count,
					.mispredicts = branch->mispredicts,
					.to = branch->to};
		uint64_t file_off;

		carrier_set_from(carrier, &record, branch->from);
		if (halves->has_kinds)
			record.kind = kind_of_flow(instruction_at(file, branch->from).flow);
		/* A call of an undefined weak function leads to no code. */
		if (elf_code_offset(file, branch->to, &file_off))
			*ARRAY_PUSH(halves->branches) = record;
	}
	ARRAY_APPEND(halves->ranges, carrier->map.changed.ranges);
	ARRAY_EACH(range, carrier->map.changed.returns)
		emit_range(carrier, KIND_RETURNED, range);
}

/* Which branch led to which range is not known, and no consumer asks. */
static void join(struct halves *halves)
{
	struct pair *range = halves->ranges.items, *past = range + halves->ranges.count;

	ARRAY_EACH(branch, halves->branches) {
		while (range < past && range->from < branch->to)
			range++;
		while (branch->count && range < past && range->from == branch->to) {
			struct record part = *branch;

			part.count = MIN(branch->count, range->count);
			part.mispredicts =
				count_scale(branch->mispredicts, part.count, branch->count);
			emit(halves->carrier, part, range->from, range->to);
			branch->count -= part.count;
			branch->mispredicts -= part.mispredicts;
			range->count -= part.count;
			range += !range->count;
		}
		if (branch->count)
			emit(halves->carrier, *branch, branch->to, OUTSIDE);
	}
	ARRAY_EACH(left, halves->ranges)
		if (left->count)
			emit_range(halves->carrier, KIND_NONE, left);
}

void carry_traces(struct carrier *carrier)
{
	struct halves halves = {.carrier = carrier};

	ARRAY_EACH(trace, carrier->old->traces[RECORD_TRACE]) {
		halves.has_kinds |= trace->kind == KIND_COND || trace->kind == KIND_CALL;
		if (trace->to == OUTSIDE)
			carry_departure(carrier, trace);
		else
			carry_arrival(&halves, trace);
	}
	add_replayed(&halves);
	/* The order must not depend on which thread repaired what. */
	halves.branches.count = records_sum(halves.branches.items, halves.branches.count, 0);
	ARRAY_SORT_BY(halves.branches, to);
	pairs_sum(&halves.ranges);
	if (halves.ranges.count || halves.branches.count)
		join(&halves);
	ARRAY_RELEASE(halves.branches);
	ARRAY_RELEASE(halves.ranges);
}
