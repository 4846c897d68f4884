/* Machine instructions, as far as control flow needs them: x86-64 and AArch64. */
#pragma once

#include "binary/elf_file.h"

enum flow {
	FLOW_PLAIN,
	FLOW_NOP,
	FLOW_SYSTEM, /* enters or leaves the kernel: syscall, int, svc, sysret, eret */
	FLOW_CALL,
	FLOW_INDIRECT_CALL,
	/* These end a block. */
	FLOW_CONDITIONAL,
	FLOW_LOOP, /* loop and jrcxz: conditional, but with no long form */
	FLOW_JUMP,
	FLOW_INDIRECT_JUMP,
	FLOW_RETURN,
	FLOW_TRAP, /* ud2, hlt, brk */
	FLOW_INVALID,
};

struct instruction {
	/*
	 * Where a direct branch goes. For any other instruction, the address in an operand that is
	 * relative to the program counter, or 0.
	 */
	uint64_t target;
	uint32_t offset; /* from the start of its function, in a listing */
	uint8_t length;	 /* never 0: an invalid instruction is one byte, or one word, long */
	uint8_t flow;	 /* enum flow */
};

static inline bool instruction_knows_machine(const struct elf_file *file)
{
	return file->machine == EM_X86_64 || file->machine == EM_AARCH64;
}

/* Dies unless the file holds x86-64 or AArch64 code. */
void instruction_require_machine(const struct elf_file *file);

/* `size` bytes can be read. An x86 lock prefix is an instruction of its own, as it is to LLVM. */
struct instruction instruction_decode(uint16_t machine, const uint8_t *bytes, size_t size,
				      uint64_t vaddr);
/* The same, with the bytes that the file loads at `vaddr`. */
struct instruction instruction_at(const struct elf_file *file, uint64_t vaddr);

static inline bool flow_is_call(enum flow flow)
{
	return flow == FLOW_CALL || flow == FLOW_INDIRECT_CALL;
}

static inline bool flow_is_conditional(enum flow flow)
{
	return flow == FLOW_CONDITIONAL || flow == FLOW_LOOP;
}

static inline bool flow_is_direct(enum flow flow)
{
	return flow == FLOW_CALL || flow == FLOW_JUMP || flow_is_conditional(flow);
}

/* Calls, jumps and returns. */
static inline bool flow_is_branch(enum flow flow)
{
	return flow >= FLOW_CALL && flow <= FLOW_RETURN;
}

static inline bool flow_ends_block(enum flow flow)
{
	return flow >= FLOW_CONDITIONAL;
}
