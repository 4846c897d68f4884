#include "profile/stacks.h"

uint32_t stacks_add(struct stacks *stacks, const frame_list *frames)
{
	struct packed_frame *packed = xreallocarray(NULL, frames->count, sizeof(*packed));
	struct span bytes = {(const char *)packed, (const char *)(packed + frames->count)};

	for (size_t i = 0; i < frames->count; i++)
		packed[i] = (struct packed_frame){htobe32(frames->items[i].module),
						  htobe64(frames->items[i].offset)};
	uint32_t number = frames->count ? names_add(&stacks->packed, bytes) + 1 : STACK_EMPTY;

	free(packed);
	return number;
}

void stacks_get(const struct stacks *stacks, uint32_t number, frame_list *frames)
{
	struct span bytes = stacks_bytes(stacks, number);

	frames->count = 0;
	for (struct packed_frame packed; BYTES_TAKE(&bytes, &packed);)
		*ARRAY_PUSH(*frames) = frame_unpack(packed);
}

static bool moves_a_frame(const struct stacks *stacks, const uint32_t *modules)
{
	struct packed_frame packed;

	ARRAY_EACH(stack, stacks->packed.texts)
		for (struct span bytes = *stack; modules && BYTES_TAKE(&bytes, &packed);)
			if (modules[frame_unpack(packed).module] != frame_unpack(packed).module)
				return true;
	return false;
}

uint32_t *stacks_take(struct stacks *sum, struct stacks *part, const uint32_t *modules)
{
	uint32_t *numbers = xcalloc(stacks_count(part), sizeof(*numbers));
	frame_list frames = {0};

	if (!sum->packed.capacity && !moves_a_frame(part, modules)) {
		for (uint32_t number = 1; number < stacks_count(part); number++)
			numbers[number] = number;
		*sum = *part;
		*part = (struct stacks){0};
		return numbers;
	}
	for (uint32_t number = 1; number < stacks_count(part); number++) {
		stacks_get(part, number, &frames);
		ARRAY_EACH(frame, frames)
			frame->module = modules ? modules[frame->module] : frame->module;
		numbers[number] = stacks_add(sum, &frames);
	}
	ARRAY_RELEASE(frames);
	names_release(&part->packed);
	return numbers;
}

uint32_t *stacks_canonicalize(struct stacks *stacks, const uint32_t *modules)
{
	struct stacks old = *stacks;
	size_t count = stacks_count(&old);

	*stacks = (struct stacks){0};
	uint32_t *numbers = stacks_take(stacks, &old, modules),
		 *sorted = names_sort(&stacks->packed);

	for (size_t number = 1; number < count; number++)
		numbers[number] = sorted[numbers[number] - 1] + 1;
	free(sorted);
	return numbers;
}
