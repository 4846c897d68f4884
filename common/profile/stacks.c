#include "profile/stacks.h"

#include <endian.h>

#include "base/cursor.h"

/* Big-endian, so that stacks sort as their bytes do. */
struct packed_frame {
	uint32_t module;
	uint64_t offset;
} __attribute__((packed));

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

bool stacks_frame(const struct stacks *stacks, uint32_t number, size_t depth,
		  struct stack_frame *frame)
{
	struct span bytes = number ? stacks->packed.texts.items[number - 1] : span_of("");
	struct packed_frame packed;

	if (!bytes_skip(&bytes, depth, sizeof(packed)) || !BYTES_TAKE(&bytes, &packed))
		return false;
	*frame = (struct stack_frame){be32toh(packed.module), be64toh(packed.offset)};
	return true;
}

void stacks_get(const struct stacks *stacks, uint32_t number, frame_list *frames)
{
	frames->count = 0;
	for (struct stack_frame frame; stacks_frame(stacks, number, frames->count, &frame);)
		*ARRAY_PUSH(*frames) = frame;
}

uint32_t *stacks_add_all(struct stacks *sum, const struct stacks *part, const uint32_t *modules)
{
	uint32_t *numbers = xcalloc(stacks_count(part), sizeof(*numbers));
	frame_list frames = {0};

	for (uint32_t number = 1; number < stacks_count(part); number++) {
		frames.count = 0;
		for (struct stack_frame frame; stacks_frame(part, number, frames.count, &frame);)
			*ARRAY_PUSH(frames) = (struct stack_frame){
				modules ? modules[frame.module] : frame.module, frame.offset};
		numbers[number] = stacks_add(sum, &frames);
	}
	ARRAY_RELEASE(frames);
	return numbers;
}

uint32_t *stacks_canonicalize(struct stacks *stacks, const uint32_t *modules)
{
	struct stacks old = *stacks;

	*stacks = (struct stacks){0};
	uint32_t *numbers = stacks_add_all(stacks, &old, modules),
		 *sorted = names_sort(&stacks->packed);

	for (size_t number = 1; number < stacks_count(&old); number++)
		numbers[number] = sorted[numbers[number] - 1] + 1;
	free(sorted);
	names_release(&old.packed);
	return numbers;
}
