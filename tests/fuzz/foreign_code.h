/*
 * Looks ahead through any bytes, and aborts if they reach out of the sandbox. The registers hold
 * addresses that the made-up program has and this process has not, so an access that the translator
 * has failed to redirect is a page fault.
 */
#pragma once

#include <fenv.h>

#include "base/memory.h"
#include "recorder/lookahead/lookahead.h"

#define FOREIGN_CODE UINT64_C(0x500000000000)
#define FOREIGN_DATA UINT64_C(0x400000000000)

/* The code starts a little before the end of a page. All other memory is full of pointers. */
struct foreign_program {
	uint64_t start;
	const uint8_t *code;
	size_t size;
};

static bool read_foreign_page(void *source, uint64_t page, uint8_t *to)
{
	const struct foreign_program *program = source;
	uint64_t from = MAX(page, program->start);
	uint64_t until = MIN(page + PAGE_BYTES, program->start + program->size);

	if (page >> 47)
		return false;
	if (from < until) {
		memset(to, 0xcc, PAGE_BYTES);
		memcpy(to + from % PAGE_BYTES, program->code + (from - program->start),
		       until - from);
		return true;
	}
	for (size_t at = 0; at < PAGE_BYTES; at += sizeof(program->start))
		memcpy(to + at, &program->start, sizeof(program->start));
	return true;
}

/* Returns where the look-ahead has come to in the code, if an instruction has ended it. */
static uint64_t run_foreign_code(struct lookahead *ahead, const uint8_t *code, size_t size)
{
	static struct taken_branch log[32];
	struct foreign_program program = {
		.start = FOREIGN_CODE + PAGE_BYTES - 1 - size * 7 % 64, .code = code, .size = size};
	struct cpu_state *cpu = &ahead->box->cpu;
	uint64_t callers[4];

	memcpy(cpu->xsave, ahead->box->blank_xsave, sizeof(cpu->xsave));
	for (uint64_t gpr = 0; gpr < GPR_COUNT; gpr++)
		cpu->gpr[gpr] = FOREIGN_DATA / 16 + gpr * (PAGE_BYTES - 8);
	cpu->gpr[RCX] = 40; /* a count that rep can finish */
	cpu->fs_base = cpu->gs_base = FOREIGN_DATA;
	cpu->flags = size % 2 ? UINT64_MAX : 0;
	cpu->ip = program.start;
	lookahead_begin(ahead, &program);
	lookahead_run(ahead, log, COUNT_OF(log));
	lookahead_callers(ahead, callers, COUNT_OF(callers));
	if (ahead->end == END_ESCAPE || fegetround() != FE_TONEAREST)
		abort();
	return ahead->end == END_INSTRUCTION ? cpu->ip - program.start : 0;
}
