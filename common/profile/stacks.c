#include "profile/stacks.h"

#include <endian.h>

#include "base/cursor.h"

/* Big-endian, so that stacks sort as their bytes do. */
struct packed_frame {
	uint32_t module;
	uint64_t offset;
} __attribute__((packed));

static struct span bytes_of(const struct stacks *stacks, uint32_t number)
{
	return number ? stacks->packed.texts.items[number - 1] : span_of("");
}

static struct stack_frame unpack(struct packed_frame packed)
{
	return (struct stack_frame){be32toh(packed.module), be64toh(packed.offset)};
}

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
	struct span bytes = bytes_of(stacks, number);
	struct packed_frame packed;

	if (!bytes_skip(&bytes, depth, sizeof(packed)) || !BYTES_TAKE(&bytes, &packed))
		return false;
	*frame = unpack(packed);
	return true;
}

void stacks_get(const struct stacks *stacks, uint32_t number, frame_list *frames)
{
	struct span bytes = bytes_of(stacks, number);

	frames->count = 0;
	for (struct packed_frame packed; BYTES_TAKE(&bytes, &packed);)
		*ARRAY_PUSH(*frames) = unpack(packed);
}

static bool moves_a_frame(const struct stacks *stacks, const uint32_t *modules)
{
	struct packed_frame packed;

	ARRAY_EACH(stack, stacks->packed.texts)
		for (struct span bytes = *stack; modules && BYTES_TAKE(&bytes, &packed);)
			if (modules[unpack(packed).module] != unpack(packed).module)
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
