/* A call stack keeps its count and its depth. A frame whose code is gone becomes unknown. */
#include "rebase/carrier.h"

static enum fate carry_frame(const struct carrier *carrier, struct stack_frame *frame, bool is_call)
{
	uint64_t vaddr = code_map_instruction_of(carrier->old, *frame);
	const struct place *place = code_map_at(&carrier->map, vaddr);
	bool is_there = place->new != OUTSIDE && (!is_call || place->does_the_same);
	uint64_t new = is_there ? place->new : OUTSIDE;

	/* A caller is known by the last byte of its call. */
	if (is_there && vaddr != target_vaddr(&carrier->old->target, frame->module, frame->offset))
		new += MAX(instruction_at(&carrier->new->file, new).length, 1) - 1;
	*frame = carrier_locate(carrier, new);
	return is_there ? place->fate : MIN(place->fate, FATE_NO_CODE);
}

/* A stack through two old builds goes with the outer one. */
static bool is_ours(const struct carrier *carrier, const frame_list *frames)
{
	ARRAY_EACH(frame, *frames)
		if (carrier->is_old[frame->module])
			return target_module(&carrier->old->target, frame->module);
	return false;
}

void carry_stacks(struct carrier *carrier)
{
	const struct profile *profile = carrier->old->profile;
	frame_list frames = {0};

	ARRAY_EACH(record, profile->records) {
		enum fate fate = FATE_EXACT; /* of its innermost frame in the build */

		if (record->type != RECORD_STACK)
			continue;
		profile_frames(profile, record, &frames);
		if (!is_ours(carrier, &frames))
			continue;
		for (size_t i = 0; i < frames.count; i++)
			if (carrier->is_old[frames.items[i].module])
				fate = carry_frame(carrier, &frames.items[i], i + 1 < frames.count);
		profile_add_stack(carrier->output, *record, &frames);
		carrier_account(carrier, fate, record->count);
	}
	ARRAY_RELEASE(frames);
}
