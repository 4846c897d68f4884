/* The key of an x86 instruction: those of its bytes that its length and its flow depend on. */
#pragma once

#include <stddef.h>

#include "binary/arch/instruction.h"

/* These bits, then the opcode and the ModRM byte. */
enum {
	KEY_0F = 1 << 16,
	KEY_REX_W = 1 << 17,
	KEY_66 = 1 << 18,
	KEY_F2 = 1 << 19,
	KEY_F3 = 1 << 20,
	KEY_NO_BASE = 1 << 21, /* the next byte, if it is a SIB byte, asks for a displacement */
	KEYS = 1 << 22,
};

enum {
	KEY_LOOKAHEAD = 64
};

/*
 * For each of `size` bytes, at most STRETCH_LIMIT: the key of an instruction that starts there, and
 * in the top byte how many bytes come before its opcode. A second prefix passes for the opcode.
 * Reads up to KEY_LOOKAHEAD bytes more. Only if VECTORS_ARE_USABLE.
 */
void x86_keys_find(uint32_t keys[STRETCH_LIMIT], const uint8_t *bytes, size_t size);
