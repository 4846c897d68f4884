#include "binary/relocations.h"

struct relocation_walk relocations_dynamic(const struct elf_file *file)
{
	bool is_dynamic = elf_section_typed(file, SHT_DYNAMIC);

	return (struct relocation_walk){file, RELOCATIONS_DYNAMIC,
					is_dynamic ? 0 : file->sections.count};
}

struct relocation_walk relocations_kept(const struct elf_file *file, enum relocation_set set)
{
	return (struct relocation_walk){elf_file_unstripped(file), set};
}

static bool belongs(const struct relocation_walk *walk, const struct elf_section *section)
{
	if (section->type != SHT_RELA)
		return false;
	if (section->flags & SHF_ALLOC)
		return walk->set == RELOCATIONS_DYNAMIC;
	if (section->info >= walk->file->sections.count)
		return false;
	const struct elf_section *patched = &walk->file->sections.items[section->info];

	if (!(patched->flags & SHF_ALLOC) || !strcmp(patched->name, ".eh_frame") ||
	    !strcmp(patched->name, ".gcc_except_table"))
		return false;
	return walk->set ==
	       (patched->flags & SHF_EXECINSTR ? RELOCATIONS_IN_CODE : RELOCATIONS_IN_DATA);
}

bool relocation_next(struct relocation_walk *walk, struct elf_relocation *relocation)
{
	while (walk->next == walk->table.count) {
		if (walk->next_section == walk->file->sections.count)
			return false;
		const struct elf_section *section =
			&walk->file->sections.items[walk->next_section++];

		if (belongs(walk, section)) {
			walk->table = elf_table_open(walk->file, section);
			walk->next = 0;
		}
	}
	*relocation = elf_relocation_at(&walk->table, walk->next++);
	return true;
}
