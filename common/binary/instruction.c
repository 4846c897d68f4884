#include "binary/instruction.h"

#include "binary/aarch64.h"
#include "binary/x86.h"

void instruction_require_machine(const struct elf_file *file)
{
	if (!instruction_knows_machine(file))
		die("%s: cannot decode code for ELF machine %u, only x86-64 and AArch64",
		    printable(file->path), file->machine);
}

struct instruction instruction_decode(uint16_t machine, const uint8_t *bytes, size_t size,
				      uint64_t vaddr)
{
	if (machine == EM_X86_64)
		return x86_decode(bytes, size, vaddr);
	if (machine == EM_AARCH64 && size >= 4 && vaddr % 4 == 0)
		return aarch64_decode(aarch64_word(bytes), vaddr);
	return (struct instruction){.length = 4, .flow = FLOW_INVALID};
}

struct instruction instruction_at(const struct elf_file *file, uint64_t vaddr)
{
	for (size_t size = X86_LOOKAHEAD; size; size--) {
		const uint8_t *bytes = elf_bytes_at(file, vaddr, size);

		if (bytes)
			return instruction_decode(file->machine, bytes, size, vaddr);
	}
	return (struct instruction){.length = file->machine == EM_X86_64 ? 1 : 4,
				    .flow = FLOW_INVALID};
}
