#include "binary/disassembly.h"

#include "binary/arch/arch.h"

static void decode_stretches(struct disassembly *disassembly, const struct arch *arch,
			     uint32_t size)
{
	for (uint32_t offset = 0; offset < size && !disassembly_has(disassembly, FLOW_INVALID);) {
		size_t seen = disassembly->notable.count;

		ARRAY_RESERVE(disassembly->instructions, STRETCH_LIMIT);
		ARRAY_RESERVE(disassembly->notable, STRETCH_LIMIT);
		offset = arch->decode_stretch(disassembly, offset,
					      MIN(size, offset + STRETCH_LIMIT));

		struct instruction *all = disassembly->instructions.items;

		if (offset > disassembly->function->extent) {
			all[disassembly->instructions.count - 1].flow = FLOW_INVALID;
			disassembly->flows |= FLOWS_OF(FLOW_INVALID);
		}
		for (; seen < disassembly->notable.count; seen++)
			disassembly->flows |= FLOWS_OF(all[disassembly->notable.items[seen]].flow);
	}
}

static void decode_each(struct disassembly *disassembly, const struct arch *arch, uint32_t size,
			const struct symbols *symbols)
{
	uint64_t start = disassembly->function->vaddr;
	const struct address_range *island = symbols_island_from(symbols, start);

	for (uint64_t offset = 0; offset + arch->alignment <= size;) {
		if (island && start + offset >= island->start) {
			offset = MIN(island->end - start, size);
			island = symbols_island_from(symbols, start + offset);
			continue;
		}
		struct instruction *step = ARRAY_PUSH(disassembly->instructions);

		*step = arch->decode(disassembly->bytes + offset, size - offset, start + offset);
		step->offset = (uint32_t)offset;
		disassembly->flows |= FLOWS_OF(step->flow);
		if (step->flow || step->target)
			*ARRAY_PUSH(disassembly->notable) =
				(uint32_t)disassembly->instructions.count - 1;
		offset += step->length;
	}
}

/* Zeros that do not decode are only padding, which assembly often counts as part of a function. */
static void stop_at_invalid(struct disassembly *disassembly, uint32_t size)
{
	size_t valid = 0;

	while (disassembly->instructions.items[valid].flow != FLOW_INVALID)
		valid++;
	uint32_t offset = disassembly->instructions.items[valid].offset;

	disassembly->instructions.count = valid;
	while (disassembly->notable.count &&
	       disassembly->notable.items[disassembly->notable.count - 1] >= valid)
		disassembly->notable.count--;
	while (offset < size && !disassembly->bytes[offset])
		offset++;
	if (offset == size)
		disassembly->flows &= ~(FLOWS_OF(FLOW_INVALID));
}

void disassembly_decode(struct disassembly *disassembly, const struct functions *functions,
			const struct function *function)
{
	const struct elf_section *section = elf_section_holding(functions->file, function->vaddr);
	const struct arch *arch = arch_of(functions->file);
	uint64_t within = section ? function->vaddr - section->vaddr : 0;

	disassembly->function = function;
	disassembly->instructions.count = disassembly->notable.count = 0;
	if (!section || !section->bytes || function->extent > section->size - within) {
		disassembly->bytes = NULL;
		disassembly->flows = FLOWS_OF(FLOW_INVALID);
		return;
	}
	disassembly->bytes = section->bytes + within;
	disassembly->readable = section->size - within;
	disassembly->flows = 0;
	if (arch->decode_stretch)
		decode_stretches(disassembly, arch, function->size);
	else
		decode_each(disassembly, arch, function->size, functions->symbols);
	if (disassembly_has(disassembly, FLOW_INVALID))
		stop_at_invalid(disassembly, function->size);
}

void disassembly_release(struct disassembly *disassembly)
{
	ARRAY_RELEASE(disassembly->instructions);
	ARRAY_RELEASE(disassembly->notable);
}
