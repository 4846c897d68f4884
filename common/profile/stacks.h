/* Call stacks, each kept once and known by a number. Their frames may be in any modules. */
#pragma once

#include <endian.h>

#include "base/cursor.h"
#include "base/names.h"

struct stack_frame {
	uint32_t module; /* MODULE_NONE, with offset 0, for a frame that could not be placed */
	uint64_t offset;
};

typedef ARRAY(struct stack_frame) frame_list; /* outermost first */

enum {
	STACK_EMPTY = 0
};

/* It starts zeroed. */
struct stacks {
	struct names packed; /* stack N is string N - 1 */
};

/* Big-endian, so that stacks sort as their bytes do. */
struct packed_frame {
	uint32_t module;
	uint64_t offset;
} __attribute__((packed));

static inline struct span stacks_bytes(const struct stacks *stacks, uint32_t number)
{
	return number ? stacks->packed.texts.items[number - 1] : span_of("");
}

static inline struct stack_frame frame_unpack(struct packed_frame packed)
{
	return (struct stack_frame){be32toh(packed.module), be64toh(packed.offset)};
}

/* The frame `depth` calls in from the outermost; false past the innermost. */
static inline bool stacks_frame(const struct stacks *stacks, uint32_t number, size_t depth,
				struct stack_frame *frame)
{
	struct span bytes = stacks_bytes(stacks, number);
	struct packed_frame packed;

	if (!bytes_skip(&bytes, depth, sizeof(packed)) || !BYTES_TAKE(&bytes, &packed))
		return false;
	*frame = frame_unpack(packed);
	return true;
}

uint32_t stacks_add(struct stacks *stacks, const frame_list *frames);
/* Replaces what `frames` holds. */
void stacks_get(const struct stacks *stacks, uint32_t number, frame_list *frames);

/* One more than the highest number. */
static inline size_t stacks_count(const struct stacks *stacks)
{
	return stacks->packed.texts.count + 1;
}

/* These two return the new number of each old one, for the caller to free. */

/* Moves those of `part` to `sum`. `modules` gives each module's number there; NULL for the same. */
uint32_t *stacks_take(struct stacks *sum, struct stacks *part, const uint32_t *modules);
/* Gives the modules new numbers, and puts the stacks in the order of their frames. */
uint32_t *stacks_canonicalize(struct stacks *stacks, const uint32_t *modules);
