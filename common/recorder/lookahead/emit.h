/* The few x86-64 instructions that translations are put together from. None changes the flags. */
#pragma once

#include <string.h>

#include "recorder/lookahead/sandbox.h"

enum {
	REX = 0x40,
	REX_W = 8,
	REX_R = 4,
	REX_X = 2,
	REX_B = 1,
	OP_STORE = 0x89,
	OP_LOAD = 0x8b,
	OP_LEA = 0x8d,
	OP_CALL = 0xe8,
	OP_JUMP = 0xe9,
	OP_SHORT_JUMP = 0xeb,
	/* ModRM's and SIB's escapes. */
	RM_SIB = 4,
	RM_RIP = 5,
	SIB_NO_INDEX = 4,
	SIB_NO_BASE = 5,
};

struct emitter {
	struct sandbox *box;
	uint8_t *at;
};

/* base + (index << shift) + displacement. Either register may be NO_GPR. */
struct address {
	int base, index, shift;
	int32_t displacement;
};

static inline void emit_byte(struct emitter *out, unsigned byte)
{
	*out->at++ = (uint8_t)byte;
}

static inline void emit_bytes(struct emitter *out, const void *bytes, size_t size)
{
	memcpy(out->at, bytes, size);
	out->at += size;
}

static inline void emit_int32(struct emitter *out, int32_t value)
{
	emit_bytes(out, &value, sizeof(value));
}

/* The distance to `target` from the instruction's end, which comes after `more` further bytes. */
static inline void emit_distance(struct emitter *out, const void *target, int more)
{
	emit_int32(out, (int32_t)((const uint8_t *)target - (out->at + sizeof(int32_t) + more)));
}

/* A SIB byte has the same three fields. */
static inline uint8_t modrm(int mod, int reg, int rm)
{
	return (uint8_t)(mod << 6 | (reg & 7) << 3 | (rm & 7));
}

static inline void emit_wide_opcode(struct emitter *out, unsigned opcode, int reg, int index,
				    int base)
{
	emit_byte(out, REX | REX_W | (reg >= R8 ? REX_R : 0) | (index >= R8 ? REX_X : 0) |
			       (base >= R8 ? REX_B : 0));
	emit_byte(out, opcode);
}

/* These two use the sandbox's own stack, and take only the registers below r8. */
static inline void emit_save(struct emitter *out, int gpr)
{
	emit_byte(out, 0x50 + gpr);
}

static inline void emit_restore(struct emitter *out, int gpr)
{
	emit_byte(out, 0x58 + gpr);
}

static inline void emit_move(struct emitter *out, int to, int from)
{
	emit_wide_opcode(out, OP_LOAD, to, NO_GPR, from);
	emit_byte(out, modrm(3, to, from));
}

/* mov $value, %e.., for a register below r8. */
static inline void emit_constant(struct emitter *out, int gpr, int32_t value)
{
	emit_byte(out, 0xb8 + gpr);
	emit_int32(out, value);
}

/* OP_LOAD or OP_STORE, between a register and a field of the sandbox. */
static inline void emit_field(struct emitter *out, unsigned opcode, int gpr, const uint64_t *field)
{
	emit_wide_opcode(out, opcode, gpr, NO_GPR, NO_GPR);
	emit_byte(out, modrm(0, gpr, RM_RIP));
	emit_distance(out, field, 0);
}

/* OP_LOAD, OP_STORE or OP_LEA, between a register and an address. */
static inline void emit_memory(struct emitter *out, unsigned opcode, int gpr,
			       struct address address)
{
	bool has_base = address.base != NO_GPR, has_index = address.index != NO_GPR;
	bool is_short = has_base && address.displacement == (int8_t)address.displacement;
	int mod = is_short ? 1 : has_base ? 2 : 0;

	emit_wide_opcode(out, opcode, gpr, address.index, address.base);
	if (has_base && !has_index && (address.base & 7) != RM_SIB) {
		emit_byte(out, modrm(mod, gpr, address.base));
	} else {
		emit_byte(out, modrm(mod, gpr, RM_SIB));
		emit_byte(out, modrm(address.shift, has_index ? address.index : SIB_NO_INDEX,
				     has_base ? address.base : SIB_NO_BASE));
	}
	if (is_short)
		emit_byte(out, (unsigned)address.displacement);
	else
		emit_int32(out, address.displacement);
}

static inline struct address based_on(int gpr, int32_t displacement)
{
	return (struct address){.base = gpr, .index = NO_GPR, .displacement = displacement};
}

/* OP_CALL or OP_JUMP, to one of struct routines. */
static inline void emit_routine(struct emitter *out, unsigned opcode, uint32_t routine)
{
	emit_byte(out, opcode);
	emit_distance(out, out->box->code + routine, 0);
}

/* A short jump forwards. emit_landing() takes the result, and marks where the jump goes. */
static inline uint8_t *emit_skip(struct emitter *out, unsigned opcode)
{
	emit_byte(out, opcode);
	emit_byte(out, 0);
	return out->at;
}

static inline void emit_landing(struct emitter *out, uint8_t *skip)
{
	skip[-1] = (uint8_t)(out->at - skip);
}
