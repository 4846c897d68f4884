/* A context is carried if its own function is intact, and each caller still makes the call. */
#include "rebase/carrier.h"

struct carried_stack {
	uint32_t number;
	uint8_t fate; /* enum fate */
	bool is_known;
};

static struct carried_stack carry_stack(struct carrier *carrier, uint32_t stack)
{
	struct carried_stack carried = {.fate = FATE_EXACT, .is_known = true};
	frame_list frames = {0};
	struct stack_frame frame;

	for (size_t depth = 0; stacks_frame(&carrier->old->profile->stacks, stack, depth, &frame);
	     depth++) {
		const struct place *call =
			code_map_at(&carrier->map, target_vaddr(&carrier->old->target, frame.module,
								frame.offset));

		carried.fate = MIN(carried.fate, call->does_the_same ? call->fate : FATE_NO_CODE);
		*ARRAY_PUSH(frames) = carrier_locate(carrier, call->new);
	}
	if (carried.fate >= FATE_MATCHED)
		carried.number = stacks_add(&carrier->output->stacks, &frames);
	ARRAY_RELEASE(frames);
	return carried;
}

/* Finds the new ends of a range or a branch. */
static enum fate carry_leaf(const struct carrier *carrier, const struct trace *trace,
			    struct pair *ends)
{
	const struct place *to = code_map_at(&carrier->map, trace->to);
	const struct place *from = code_map_at(&carrier->map, trace->from), *home = to;

	if (trace->kind != KIND_BRANCH) {
		ends->from = to->new;
		ends->to = to->is_intact
				   ? range_end(carrier, to, code_map_at(&carrier->map, trace->end))
				   : OUTSIDE;
	} else if (trace->from == OUTSIDE) {
		*ends = (struct pair){.from = OUTSIDE, .to = to->arrival};
	} else {
		home = from;
		ends->from = from->new;
		ends->to = from->is_intact ? branch_destination(from, to, trace->flow) : OUTSIDE;
	}
	return ends->to == OUTSIDE ? MIN(home->fate, FATE_NO_CODE) : home->fate;
}

void carry_contexts(struct carrier *carrier)
{
	struct carried_stack *stacks =
		xcalloc(stacks_count(&carrier->old->profile->stacks), sizeof(*stacks));

	ARRAY_EACH(trace, carrier->old->traces[RECORD_CONTEXT]) {
		struct record record = *trace_record(carrier->old, trace);
		struct carried_stack *stack = &stacks[record.stack];
		struct pair ends;
		enum fate fate = carry_leaf(carrier, trace, &ends);

		if (!stack->is_known)
			*stack = carry_stack(carrier, record.stack);
		fate = MIN(fate, stack->fate);
		carrier_account(carrier, fate, trace->count);
		if (fate < FATE_MATCHED)
			continue;
		carrier_set_from(carrier, &record, ends.from);
		carrier_set_to(carrier, &record, ends.to);
		record.stack = stack->number;
		record_table_add(&carrier->output->records, &record);
	}
	free(stacks);
}
