#include "binary/listing.h"

#include "binary/aarch64.h"
#include "binary/x86.h"

enum {
	STRETCH = 4096 /* bytes decoded between checks for room */
};

static void decode_x86(struct listing *listing, uint32_t size)
{
	for (uint32_t offset = 0; offset < size && !listing_has(listing, FLOW_INVALID);) {
		size_t seen = listing->notable.count;

		ARRAY_RESERVE(listing->steps, STRETCH);
		ARRAY_RESERVE(listing->notable, STRETCH);
		offset = x86_decode_stretch(listing, offset, MIN(size, offset + STRETCH));
		if (offset > listing->function->extent) {
			listing->steps.items[listing->steps.count - 1].flow = FLOW_INVALID;
			listing->flows |= 1U << FLOW_INVALID;
		}
		for (; seen < listing->notable.count; seen++)
			listing->flows |=
				1U << listing->steps.items[listing->notable.items[seen]].flow;
	}
}

static void decode_aarch64(struct listing *listing, uint32_t size, const struct symbols *symbols)
{
	uint64_t start = listing->function->vaddr;
	const struct address_range *island = symbols_island_from(symbols, start);

	for (uint64_t offset = 0; offset + 4 <= size;) {
		if (island && start + offset >= island->start) {
			offset = MIN(island->end - start, size);
			island = symbols_island_from(symbols, start + offset);
			continue;
		}
		struct instruction *step = ARRAY_PUSH(listing->steps);

		*step = aarch64_decode(aarch64_word(listing->bytes + offset), start + offset);
		step->offset = (uint32_t)offset;
		listing->flows |= 1U << step->flow;
		if (step->flow || step->target)
			*ARRAY_PUSH(listing->notable) = (uint32_t)listing->steps.count - 1;
		offset += 4;
	}
}

/* Zeros that do not decode are only padding, which assembly often counts as part of a function. */
static void stop_at_invalid(struct listing *listing, uint32_t size)
{
	size_t valid = 0;

	while (listing->steps.items[valid].flow != FLOW_INVALID)
		valid++;
	uint32_t offset = listing->steps.items[valid].offset;

	listing->steps.count = valid;
	while (listing->notable.count &&
	       listing->notable.items[listing->notable.count - 1] >= valid)
		listing->notable.count--;
	while (offset < size && !listing->bytes[offset])
		offset++;
	if (offset == size)
		listing->flows &= ~(1U << FLOW_INVALID);
}

void listing_decode(struct listing *listing, const struct functions *functions,
		    const struct function *function)
{
	const struct elf_section *section = elf_section_holding(functions->file, function->vaddr);
	uint64_t within = section ? function->vaddr - section->vaddr : 0;

	listing->function = function;
	listing->steps.count = listing->notable.count = 0;
	if (!section || !section->bytes || function->extent > section->size - within) {
		listing->bytes = NULL;
		listing->flows = 1U << FLOW_INVALID;
		return;
	}
	listing->bytes = section->bytes + within;
	listing->readable = section->size - within;
	listing->flows = 0;
	if (functions->file->machine == EM_X86_64)
		decode_x86(listing, function->size);
	else
		decode_aarch64(listing, function->size, &functions->symbols);
	if (listing_has(listing, FLOW_INVALID))
		stop_at_invalid(listing, function->size);
}

void listing_release(struct listing *listing)
{
	ARRAY_RELEASE(listing->steps);
	ARRAY_RELEASE(listing->notable);
}
