/* The larger members of x86-64's row, which struct arch describes. */
#pragma once

#include "binary/arch/arch.h"

/* A lock prefix is an instruction of its own, as it is to LLVM. */
struct instruction x86_decode(const uint8_t *bytes, size_t size, uint64_t vaddr);
uint32_t x86_decode_stretch(struct disassembly *disassembly, uint32_t offset, uint32_t end);
void x86_describe(struct operation *operations, const struct disassembly *disassembly,
		  const struct elf_file *file);

struct jump_source x86_jump_source(const struct disassembly *disassembly,
				   const struct instruction *first, const struct instruction *jump);
bool x86_is_tail_call(const struct disassembly *disassembly, const struct instruction *first,
		      const struct instruction *jump);
