/*
 * x86-64 decoding. Zydis takes 150 ns for an instruction, but the length and flow of nearly all
 * depend only on their prefixes, opcode and ModRM byte. So Zydis is asked once about each such
 * shape, and the answer is kept in a table.
 */
#pragma once

#include "binary/listing.h"

enum {
	X86_LOOKAHEAD = 32 /* with fewer bytes to read, decoding is slower */
};

struct instruction x86_decode(const uint8_t *bytes, size_t size, uint64_t vaddr);
/*
 * Appends the instructions that start from `offset` up to `end` to a listing that has room for one
 * at each byte. Returns the offset after them.
 */
uint32_t x86_decode_stretch(struct listing *listing, uint32_t offset, uint32_t end);
