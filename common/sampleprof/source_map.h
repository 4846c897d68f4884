/* The sampled code, instruction by instruction, each with its location in the source. */
#pragma once

#include "sampleprof/program.h"

struct source_instruction {
	uint64_t vaddr;
	const struct inline_instance *instance; /* NULL where DWARF says nothing */
	uint64_t location, raw_location;
	uint16_t duplication, copy; /* as in struct discriminator */
	uint8_t length;
};

/* It starts zeroed. */
struct source_map {
	ARRAY(struct source_instruction) steps;
	ARRAY(struct inline_instance) instances; /* by number */

	/* These serve only while it is built. */
	pair_list extents;
	address_list vaddrs;			 /* of the steps */
	ARRAY(struct source_place) places;	 /* of the steps */
	const struct inline_instance **by_scope; /* by the number of the scope */
	struct map function_by_name;		 /* from the address of a scope's name */
};

/* Lists the touched functions, and every other instruction that the counts name or run through. */
void source_map_build(struct source_map *source, struct program *program,
		      const struct counts *counts);
void source_map_release(struct source_map *source);

/* The index of the first step at or after an address. */
size_t source_map_index(const struct source_map *source, uint64_t vaddr);
/* The step at an address if it has a location in the source, else NULL. */
const struct source_instruction *source_map_located(const struct source_map *source,
						    uint64_t vaddr);

/* Adds each of the sorted ranges to the located steps that it covers. `runs` is by step. */
void source_map_add_runs(const struct source_map *source, const pair_list *ranges, uint64_t *runs);
