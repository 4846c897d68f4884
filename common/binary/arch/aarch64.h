/* The larger members of AArch64's row, which struct arch describes, and what they share. */
#pragma once

#include "base/cursor.h"
#include "binary/arch/arch.h"

void aarch64_describe(struct operation *operations, const struct disassembly *disassembly,
		      const struct elf_file *file);
void aarch64_find_cases(address_list *cases, const struct disassembly *disassembly,
			const struct operation *operations, size_t jump,
			const struct elf_file *file);

static inline uint32_t encoding_at(const uint8_t *bytes)
{
	uint32_t word;

	memcpy(&word, bytes, sizeof(word));
	return word;
}

static inline uint64_t adr_distance(uint32_t word)
{
	return (uint64_t)sign_extend((word >> 5 & 0x7ffff) << 2 | (word >> 29 & 3), 21);
}

static inline bool is_adrp(uint32_t word)
{
	return (word & 0x9f000000) == 0x90000000;
}

static inline uint64_t adrp_page(uint32_t word, uint64_t vaddr)
{
	return (vaddr & ~UINT64_C(0xfff)) + (adr_distance(word) << 12);
}

/* Where most instructions have their destination and their two sources. */
static inline unsigned register_d(uint32_t word)
{
	return word & 31;
}

static inline unsigned register_n(uint32_t word)
{
	return word >> 5 & 31;
}

static inline unsigned register_m(uint32_t word)
{
	return word >> 16 & 31;
}
