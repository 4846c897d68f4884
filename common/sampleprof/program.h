/* A binary as a compiler knows it: which function each stretch of the sampled code belongs to. */
#pragma once

#include "sampleprof/counts.h"
#include "sampleprof/source_function.h"

/* What the profile's locations will mean. */
enum dialect {
	DIALECT_LINES,		/* LLVM's, with several numbers packed into a discriminator */
	DIALECT_FLOW_SENSITIVE, /* LLVM's, with whole discriminators */
	DIALECT_PROBES,
	DIALECT_GCC,
};

struct func_range {
	uint64_t start, end;
	struct source_function *function;
	const struct source_function *callee; /* of a branch to `start`; NULL for a cold part */
};

/* It starts zeroed. */
struct program {
	struct binary *binary;
	const struct elf_file *file;
	const struct symbols *symbols;
	struct instruction_map *code;
	enum dialect dialect;
	struct debug_info *debug; /* a binary with probes may do without */
	struct source_functions functions;
	ARRAY(struct func_range) parts;
	address_list wanted; /* addresses whose units are to be indexed */
	struct map stems;    /* hashes of the sampled functions' names, up to any dot */
};

/* The dialect of LLVM's that the binary was built for. */
enum dialect program_dialect(const struct elf_file *file, bool ignore_probes);

void program_init(struct program *program, struct binary *binary, enum dialect dialect);
/* Dies if there is none, unless probes can stand in. */
void program_open_dwarf(struct program *program);
/* Finds every part of the functions that the counts touch. */
void program_find_parts(struct program *program, const struct counts *counts);
void program_release(struct program *program);

/* Whether a function, or a part of one, starts there. One thread at a time may ask. */
bool program_starts_function(const struct program *program, uint64_t vaddr);
const struct func_range *program_part(const struct program *program, uint64_t vaddr);
/* The same, but quick in the part that was found last, which `near` keeps. It starts as NULL. */
const struct func_range *program_part_near(const struct program *program,
					   const struct func_range **near, uint64_t vaddr);
/* The function that a branch to `vaddr` calls, or NULL. */
const struct source_function *program_callee(const struct program *program, uint64_t vaddr);
