#include "binary/relocations.h"

#include "base/cursor.h"
#include "binary/arch/arch.h"

struct relocation_walk relocations_of(const struct elf_file *file, enum relocation_set set)
{
	return (struct relocation_walk){
		.file = set == RELOCATIONS_DYNAMIC ? file : elf_file_unstripped(file), .set = set};
}

static bool belongs(const struct relocation_walk *walk, const struct elf_section *section)
{
	if (section->type != SHT_RELA)
		return false;
	if (section->flags & SHF_ALLOC)
		return walk->set == RELOCATIONS_DYNAMIC &&
		       (!strcmp(section->name, ".rela.dyn") ||
			elf_section_typed(walk->file, SHT_DYNAMIC));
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

/*
 * In a packed table an even word is the place of a pointer, and an odd one is a bitmap of the 63
 * places that follow.
 */
static void each_packed_pointer(const struct elf_file *file, const struct elf_section *section,
				void (*visit)(void *context, uint64_t vaddr), void *context)
{
	struct cursor in = cursor_of(section->bytes, section->size);

	for (uint64_t next = 0; cursor_left(&in);) {
		uint64_t word = cursor_unsigned(&in, 8), place = word & 1 ? next : word;

		next = place + (word & 1 ? 63 * 8 : 8);
		for (uint64_t bits = word & 1 ? word >> 1 : 1; bits; bits >>= 1, place += 8) {
			const uint8_t *bytes = bits & 1 ? elf_bytes_at(file, place, 8) : NULL;

			if (bytes)
				visit(context, word_at((const char *)bytes));
		}
	}
}

void relocations_each_pointer(const struct elf_file *file,
			      void (*visit)(void *context, uint64_t vaddr), void *context)
{
	const struct elf_section *packed = elf_section_typed(file, SHT_RELR);
	struct relocation_walk walk = relocations_of(file, RELOCATIONS_DYNAMIC);
	struct elf_relocation relocation;

	while (relocation_next(&walk, &relocation))
		if (relocation.type == arch_of(file)->relative_type)
			visit(context, (uint64_t)relocation.addend);
	if (packed && packed->bytes)
		each_packed_pointer(file, packed, visit, context);
}
