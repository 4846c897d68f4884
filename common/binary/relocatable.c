#include "binary/relocatable.h"

enum {
	/* Not 0, which everywhere else means that the linker discarded the code. */
	FIRST_ADDRESS = 0x10000,
	SIZE_LIMIT = 1 << 30,
};

/* In the order of loading, as in the kernel's layout_sections(). */
enum region {
	REGION_CODE,
	REGION_INIT_CODE,
	REGION_DATA,
	REGION_ZEROS,
	REGION_NONE,
};

/* A relocation puts `bits` bits of its value, less the `dropped` lowest, at bit `first`. */
struct field {
	uint16_t machine, type;
	bool is_relative;
	uint8_t bits, dropped, first;
};

/* Those that branches, tables and DWARF use. */
static const struct field fields[] = {
	{EM_X86_64, R_X86_64_64, .bits = 64},
	{EM_X86_64, R_X86_64_32, .bits = 32},
	{EM_X86_64, R_X86_64_32S, .bits = 32},
	{EM_X86_64, R_X86_64_PC64, .is_relative = true, .bits = 64},
	{EM_X86_64, R_X86_64_PC32, .is_relative = true, .bits = 32},
	{EM_X86_64, R_X86_64_PLT32, .is_relative = true, .bits = 32},
	{EM_AARCH64, R_AARCH64_ABS64, .bits = 64},
	{EM_AARCH64, R_AARCH64_ABS32, .bits = 32},
	{EM_AARCH64, R_AARCH64_PREL64, .is_relative = true, .bits = 64},
	{EM_AARCH64, R_AARCH64_PREL32, .is_relative = true, .bits = 32},
	{EM_AARCH64, R_AARCH64_CALL26, .is_relative = true, .bits = 26, .dropped = 2},
	{EM_AARCH64, R_AARCH64_JUMP26, .is_relative = true, .bits = 26, .dropped = 2},
	{EM_AARCH64, R_AARCH64_CONDBR19, .is_relative = true, .bits = 19, .dropped = 2, .first = 5},
	{EM_AARCH64, R_AARCH64_TSTBR14, .is_relative = true, .bits = 14, .dropped = 2, .first = 5},
};

static const struct field *field_of(const struct elf_file *file, uint32_t type)
{
	for (const struct field *field = fields; field < fields + COUNT_OF(fields); field++)
		if (field->machine == file->machine && field->type == type)
			return field;
	return NULL;
}

static size_t field_size(const struct field *field)
{
	return field->bits > 32 ? 8 : 4;
}

static void field_set(const struct field *field, uint8_t *place, uint64_t value)
{
	uint64_t mask = UINT64_MAX >> (64 - field->bits) << field->first, word = 0;

	memcpy(&word, place, field_size(field));
	word = (word & ~mask) | (value >> field->dropped << field->first & mask);
	memcpy(place, &word, field_size(field));
}

/* A symbol of the kernel's has the address 0, which is outside the module. */
void relocatable_patch(const struct elf_file *file, const struct elf_section *section,
		       uint8_t *bytes, size_t size)
{
	if (!section->relocations)
		return;

	struct elf_table symbols = elf_table_open(file, elf_section_typed(file, SHT_SYMTAB));
	struct elf_table table = elf_table_open(file, &file->sections.items[section->relocations]);

	for (size_t i = 0; i < table.count; i++) {
		struct elf_relocation relocation = elf_relocation_at(&table, i);
		const struct field *field = field_of(file, relocation.type);
		uint64_t at = relocation.vaddr - section->vaddr;
		uint64_t value = elf_symbol_at(&symbols, relocation.symbol).vaddr +
				 (uint64_t)relocation.addend;

		if (field && at < size && field_size(field) <= size - at)
			field_set(field, bytes + at,
				  field->is_relative ? value - relocation.vaddr : value);
	}
}

static enum region region_of(const struct elf_section *section)
{
	if (!(section->flags & SHF_ALLOC))
		return REGION_NONE;
	if (section->flags & SHF_EXECINSTR)
		return span_starts(span_of(section->name), ".init") ? REGION_INIT_CODE
								    : REGION_CODE;
	return section->bytes ? REGION_DATA : REGION_ZEROS;
}

/* Returns where the region ends. */
static uint64_t place_region(struct elf_file *file, enum region region, uint64_t offset)
{
	ARRAY_EACH(section, file->sections) {
		if (region_of(section) != region)
			continue;
		uint64_t align = MAX(section->align, 1);

		if (align > SIZE_LIMIT || section->size > SIZE_LIMIT - offset)
			die("%s is a relocatable file of over 1 GiB, which is the limit",
			    printable(file->path));
		offset = MIN((offset + align - 1) / align * align, SIZE_LIMIT - section->size);
		section->file_off = offset;
		section->vaddr = FIRST_ADDRESS + offset;
		offset += section->size;
	}
	return offset;
}

static void add_segment(struct elf_file *file, uint64_t start, uint64_t end, bool executable)
{
	*ARRAY_PUSH(file->segments) = (struct elf_segment){.file_off = start,
							   .file_size = end - start,
							   .vaddr = FIRST_ADDRESS + start,
							   .memory_size = end - start,
							   .align = 1,
							   .executable = executable};
}

void relocatable_load(struct elf_file *file)
{
	uint64_t code_end =
		place_region(file, REGION_INIT_CODE, place_region(file, REGION_CODE, 0));
	uint64_t data_end = place_region(file, REGION_DATA, code_end);

	place_region(file, REGION_ZEROS, data_end);
	file->segments.count = 0;
	add_segment(file, 0, code_end, true);
	add_segment(file, code_end, data_end, false);
	file->linked = xcalloc(data_end + 1, 1);
	file->loadable = (struct span){file->linked, file->linked + data_end};
	ARRAY_EACH(section, file->sections)
		if (section->type == SHT_RELA && section->info < file->sections.count)
			file->sections.items[section->info].relocations =
				(uint32_t)(section - file->sections.items);
	ARRAY_EACH(section, file->sections) {
		if (region_of(section) == REGION_NONE || !section->bytes)
			continue;
		uint8_t *copy =
			memcpy(file->linked + section->file_off, section->bytes, section->size);

		relocatable_patch(file, section, copy, section->size);
		section->bytes = copy;
	}
}
