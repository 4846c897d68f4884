/* What an instruction does, taken apart so that two builds of the same code can be compared. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* The numbers mean nothing but that they are equal or differ. An absent part is 0. */
struct operation {
	uint64_t address;   /* that it names, other than as the target of a branch */
	uint32_t opcode;    /* the same for a conditional branch and its opposite */
	uint32_t offset;    /* of a field, from a pointer in a register */
	uint32_t immediate; /* a constant that is neither of those */
	uint32_t registers; /* and stack slots: what a compiler is free to choose */
	bool is_negated;    /* which of two opposite conditions it tests */
	bool is_copy;	    /* it only moves a value between registers, or to or from the stack */
};
