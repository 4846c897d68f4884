/* The sampled code, instruction by instruction, each with its place in the source. */
#pragma once

#include "compiler/program.h"

struct step {
	uint64_t vaddr;
	const struct copy *copy; /* NULL where DWARF says nothing */
	uint64_t location, raw_location;
	uint16_t duplication; /* how many times the compiler unrolled or vectorised it */
	uint8_t length;
	bool starts_piece; /* it was inlined through other calls than the step before */
};

/* It starts zeroed. */
struct source_map {
	ARRAY(struct step) steps;
	ARRAY(struct copy *) copies; /* by number */
	struct map copy_by_scope;
	pair_list extents;
};

/* Lists the touched routines, and every other instruction that the counts name or run through. */
void source_map_build(struct source_map *source, struct program *program,
		      const struct counts *counts);
void source_map_release(struct source_map *source);

/* The index of the first step at or after an address. */
size_t source_map_index(const struct source_map *source, uint64_t vaddr);
/* The step at an address if it has a place in the source, else NULL. */
const struct step *source_map_placed(const struct source_map *source, uint64_t vaddr);

/* The probe that a call's DWARF discriminator names, in a binary with pseudo probes. */
uint32_t discriminator_probe(uint32_t raw);
