/* Which of a program's instructions may run inside the recorder. */
#pragma once

#include <Zydis/Zydis.h>
#include <stdbool.h>
#include <stdint.h>

struct decoded {
	ZydisDecodedInstruction info;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
	const uint8_t *bytes;
};

/*
 * True for an instruction that only computes. It touches nothing but general, x87, vector and mask
 * registers, arithmetic flags, and one short piece of memory. If it names that memory or rsp, it
 * does so in its ModRM byte, where the translator can put something else.
 */
bool is_allowed_natively(const struct decoded *instruction);

/* The general register that an operand is, or is part of, as an enum gpr. Otherwise NO_GPR. */
int gpr_of_operand(const ZydisDecodedOperand *operand);
int gpr_of_register(ZydisRegister name);
