/*
 * Where a binary's instructions start, as llvm-profgen sees it: each section but .plt is swept from
 * each symbol to the next. We sweep only what is asked about. Any thread may ask.
 */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "binary/symbols.h"

/* What is known of an address: 0 unless an instruction starts there. */
enum mark {
	MARK_LENGTH = 0x0f,
	MARK_CALL = 0x10,
	MARK_RETURN = 0x20,
	MARK_BARRIER = 0x40, /* never runs on into the next instruction */
};

struct sweep_section {
	uint64_t start, end;
	const uint8_t *bytes;
	uint8_t *marks;	    /* by byte */
	atomic_bool *swept; /* by page */
};

struct sweep {
	const struct elf_file *file;
	struct symbols symbols;
	ARRAY(struct sweep_section) sections;
	pthread_mutex_t sweeping;
};

void sweep_init(struct sweep *code, const struct elf_file *file);
/* Also takes a zeroed one. */
void sweep_release(struct sweep *code);

/* False for the linker's stubs, and for what is no code. */
bool sweep_covers(const struct sweep *code, uint64_t vaddr);
unsigned sweep_mark(struct sweep *code, uint64_t vaddr);
/* The start of the instruction before an address, or 0. */
uint64_t sweep_before(struct sweep *code, uint64_t vaddr);
/* The start of the call that returns to an address, or 0. */
uint64_t sweep_call_before(struct sweep *code, uint64_t vaddr);
/* Whether both are instructions, and `first` can run on to `last` with no branch taken. */
bool sweep_runs_straight(struct sweep *code, uint64_t first, uint64_t last);
