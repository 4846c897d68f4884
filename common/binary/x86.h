/*
 * x86-64 decoding. Zydis takes 150 ns for an instruction, but the length and flow of nearly all
 * depend only on their prefixes, opcode and ModRM byte. So Zydis is asked once about each such
 * shape, and the answer is kept in a table.
 */
#pragma once

#include "binary/instruction.h"

enum {
	X86_LOOKAHEAD = 24 /* with fewer bytes to read, decoding is slower */
};

struct instruction x86_decode(const uint8_t *bytes, size_t size, uint64_t vaddr);
/*
 * Decodes the instructions that start from `offset` up to `end`, of the `size` bytes at `vaddr`.
 * Returns the end of those that it wrote to `out`, and sets the bit of each one's flow in `flows`.
 */
struct instruction *x86_decode_many(struct instruction *out, unsigned *flows, const uint8_t *bytes,
				    size_t size, uint64_t vaddr, uint32_t offset, uint32_t end);
