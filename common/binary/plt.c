#include "binary/plt.h"

#include "base/map.h"
#include "binary/aarch64.h"
#include "binary/relocations.h"

bool section_is_plt(const struct elf_file *file, const struct elf_section *section)
{
	struct span name = span_of(section->name);

	if (span_is(name, ".plt") || span_is(name, ".iplt"))
		return true;
	return file->machine == EM_X86_64 &&
	       (span_is(name, ".plt.got") || span_is(name, ".plt.sec"));
}

static size_t x86_slot_size(const struct elf_section *section)
{
	static const uint8_t endbr64[] = {0xf3, 0x0f, 0x1e, 0xfa};

	if (!strncmp(section->name, ".plt.", 5))
		return section->size >= 4 && !memcmp(section->bytes, endbr64, 4) ? 16 : 8;
	return 16;
}

static void find_x86_slots(plt_slot_list *slots, const struct elf_section *section)
{
	size_t size = x86_slot_size(section);

	for (uint64_t start = 0; start + size <= section->size; start += size) {
		struct instruction step = {0};

		for (uint64_t at = start; at < start + size && step.flow != FLOW_INDIRECT_JUMP;
		     at += step.length)
			step = instruction_decode(EM_X86_64, section->bytes + at,
						  section->size - at, section->vaddr + at);
		if (step.flow == FLOW_INDIRECT_JUMP && step.target)
			*ARRAY_PUSH(*slots) =
				(struct plt_slot){section->vaddr + start, step.target};
	}
}

/* A slot runs to its br, and takes the nops after it. */
static void find_aarch64_slots(plt_slot_list *slots, const struct elf_section *section)
{
	for (uint64_t start = 0, at = 0; at + 4 <= section->size; at += 4) {
		enum flow flow = aarch64_decode(aarch64_word(section->bytes + at), 0).flow;
		uint64_t vaddr = section->vaddr + start;

		if (flow == FLOW_INDIRECT_JUMP)
			*ARRAY_PUSH(*slots) = (struct plt_slot){
				vaddr, aarch64_plt_word(section->bytes + start, at - start, vaddr)};
		if (flow == FLOW_INDIRECT_JUMP || (flow == FLOW_NOP && at == start))
			start = at + 4;
	}
}

static void name_slots(plt_slot_list *slots, const struct elf_file *file)
{
	struct elf_table symbols = elf_table_open(file, elf_section_typed(file, SHT_DYNSYM));
	struct relocation_walk walk = relocations_dynamic(file);
	struct elf_relocation relocation;
	struct map by_word = {0};

	ARRAY_EACH(slot, *slots)
		*map_insert(&by_word, slot->word) = (uint64_t)(slot - slots->items);
	while (slots->count && relocation_next(&walk, &relocation)) {
		const uint64_t *index = map_find(&by_word, relocation.vaddr);

		if (!index)
			continue;
		if (relocation.symbol && relocation.symbol < symbols.count)
			slots->items[*index].name = elf_symbol_at(&symbols, relocation.symbol).name;
		else if (relocation.type == R_X86_64_IRELATIVE ||
			 relocation.type == R_AARCH64_IRELATIVE)
			slots->items[*index].resolver = (uint64_t)relocation.addend;
	}
	map_release(&by_word);
}

void plt_read(plt_slot_list *slots, const struct elf_file *file)
{
	ARRAY_EACH(section, file->sections) {
		if (!section->bytes || !section_is_plt(file, section))
			continue;
		if (file->machine == EM_X86_64)
			find_x86_slots(slots, section);
		else if (file->machine == EM_AARCH64)
			find_aarch64_slots(slots, section);
	}
	name_slots(slots, file);
}
