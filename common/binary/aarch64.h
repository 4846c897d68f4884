/* The few AArch64 encodings that matter to control flow. */
#pragma once

#include "binary/instruction.h"

static inline uint32_t aarch64_word(const uint8_t *bytes)
{
	uint32_t word;

	memcpy(&word, bytes, sizeof(word));
	return word;
}

struct instruction aarch64_decode(uint32_t word, uint64_t vaddr);
/* The address that the adrp and ldr of a PLT slot load from, or 0. */
uint64_t aarch64_plt_word(const uint8_t *slot, size_t size, uint64_t vaddr);
