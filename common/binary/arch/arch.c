#include "binary/arch/arch.h"

static const struct arch *const architectures[] = {&arch_x86_64, &arch_aarch64};

const struct arch *arch_of(const struct elf_file *file)
{
	static const struct arch unknown = {.alignment = 1, .plt_sections = {".plt", ".iplt"}};

	for (size_t i = 0; i < COUNT_OF(architectures); i++)
		if (architectures[i]->machine == file->machine)
			return architectures[i];
	return &unknown;
}

void arch_require(const struct elf_file *file)
{
	if (!arch_of(file)->decode)
		die("%s: cannot decode code for ELF machine %u, only x86-64 and AArch64",
		    printable(file->path), file->machine);
}

struct instruction instruction_at(const struct elf_file *file, uint64_t vaddr)
{
	const struct arch *arch = arch_of(file);
	const uint8_t *bytes = NULL;
	size_t size = DECODE_LOOKAHEAD;

	while (size && !(bytes = elf_bytes_at(file, vaddr, size)))
		size--;
	return arch->decode ? arch->decode(bytes, size, vaddr)
			    : (struct instruction){.length = 1, .flow = FLOW_INVALID};
}
