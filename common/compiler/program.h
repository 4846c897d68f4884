/* A binary as a compiler knows it: which routine each stretch of the sampled code belongs to. */
#pragma once

#include "binary/debug_info.h"
#include "compiler/counts.h"
#include "compiler/routine.h"

/* What the profile's locations will mean. */
enum dialect {
	DIALECT_LINES,		/* LLVM's, with several numbers packed into a discriminator */
	DIALECT_FLOW_SENSITIVE, /* LLVM's, with whole discriminators */
	DIALECT_PROBES,
	DIALECT_GCC,
};

struct part {
	uint64_t start, end;
	struct routine *routine;
	const struct routine *callee; /* whom a branch to `start` calls; NULL for a cold part */
	size_t order;
};

/* It starts zeroed. */
struct program {
	const struct elf_file *file;
	struct sweep code;
	enum dialect dialect;
	struct debug_info *debug; /* a binary with probes may do without */
	struct routines routines;
	ARRAY(struct part) parts;
	const struct function_part *last_indexed;
	struct map stems; /* hashes of the sampled functions' names, up to any dot */
};

/* The dialect of LLVM's that the binary was built for. */
enum dialect program_dialect(const struct elf_file *file, bool ignore_probes);
/* A section of pseudo probes, from the binary or its debug file; NULL if neither has it. */
const struct elf_section *program_probe_section(const struct elf_file *file, const char *name);

void program_init(struct program *program, const struct elf_file *file, enum dialect dialect);
/* Dies if there is none, unless probes can stand in. */
void program_open_dwarf(struct program *program);
/* Finds every part of the routines that the counts touch. */
void program_find_parts(struct program *program, const struct counts *counts);
void program_release(struct program *program);

const struct part *program_part(const struct program *program, uint64_t vaddr);
/* The routine that a branch to `vaddr` calls, or NULL. */
const struct routine *program_callee(const struct program *program, uint64_t vaddr);
