/* Machine instructions, as far as control flow needs them. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
	LONGEST_INSTRUCTION = 15,
	DECODE_LOOKAHEAD = 32, /* with fewer bytes to read, decoding may be slower */
	STRETCH_LIMIT = 4096,  /* bytes that are decoded between checks for room */
};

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

/* A set of flows has FLOWS_OF() each. */
#define FLOWS_OF(flow) (1U << (flow))

struct instruction {
	/*
	 * Where a direct branch goes. For any other instruction, the address in an operand that is
	 * relative to the program counter, or 0.
	 */
	uint64_t target;
	uint32_t offset; /* from the start of its function, in a disassembly */
	uint8_t length;	 /* never 0: an invalid instruction is one byte, or one word, long */
	uint8_t flow;	 /* enum flow */
};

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
