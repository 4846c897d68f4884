#include "binary/plt.h"

#include "base/map.h"
#include "binary/arch/arch.h"
#include "binary/relocations.h"

bool section_is_plt(const struct elf_file *file, const struct elf_section *section)
{
	const struct arch *arch = arch_of(file);

	for (size_t i = 0; i < COUNT_OF(arch->plt_sections) && arch->plt_sections[i]; i++)
		if (!strcmp(section->name, arch->plt_sections[i]))
			return true;
	return false;
}

static void name_slots(plt_slot_list *slots, const struct elf_file *file)
{
	struct elf_table symbols = elf_table_open(file, elf_section_typed(file, SHT_DYNSYM));
	struct relocation_walk walk = relocations_of(file, RELOCATIONS_DYNAMIC);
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
		else if (relocation.type == arch_of(file)->irelative_type)
			slots->items[*index].resolver = (uint64_t)relocation.addend;
	}
	map_release(&by_word);
}

void plt_read(plt_slot_list *slots, const struct elf_file *file)
{
	const struct arch *arch = arch_of(file);

	ARRAY_EACH(section, file->sections)
		if (arch->find_plt_slots && section->bytes && section_is_plt(file, section))
			arch->find_plt_slots(slots, section);
	name_slots(slots, file);
}
