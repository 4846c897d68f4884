/* The sampled code, instruction by instruction, each with its location in the source. */
#pragma once

#include "sampleprof/program.h"

#define NO_STEP SIZE_MAX

struct source_instruction {
	uint64_t vaddr;
	const struct inline_instance *instance; /* NULL where DWARF says nothing */
	uint64_t location, raw_location;
	uint16_t duplication, copy; /* as in struct discriminator */
	uint8_t length;
};

/* It starts zeroed. Its instructions are called steps, and are known by their indexes. */
struct source_map {
	const struct program *program;
	address_list vaddrs;			 /* by step */
	struct source_place *places;		 /* by step */
	ARRAY(struct source_instruction) steps;	 /* after source_map_spell_out() */
	ARRAY(struct inline_instance) instances; /* by number */
	const struct inline_instance **by_scope; /* by the number of a scope; or NULL */
	struct map function_by_name;		 /* from the address of a scope's name */
	pair_list extents;
};

/* Lists the touched functions, and every other instruction that the counts name or run through. */
void source_map_build(struct source_map *source, struct program *program,
		      const struct counts *counts);
/* Fills in `steps`. A flat profile does without: they would be 100 MB for a kernel. */
void source_map_spell_out(struct source_map *source);
void source_map_release(struct source_map *source);

/* The index of the first step at or after an address. */
size_t source_map_index(const struct source_map *source, uint64_t vaddr);
/* NULL where DWARF says nothing. */
static inline const struct inline_instance *source_map_instance(const struct source_map *source,
								size_t index)
{
	return source->by_scope[source->places[index].scope];
}

struct source_instruction source_map_step(const struct source_map *source, size_t index);
/* The index of the step at an address if it has a location in the source, else NO_STEP. */
size_t source_map_locate(const struct source_map *source, uint64_t vaddr);
/* That step once they are spelt out, or NULL. */
const struct source_instruction *source_map_located(const struct source_map *source,
						    uint64_t vaddr);

/* Adds each of the sorted ranges to the located steps that it covers. `runs` is by step. */
void source_map_add_runs(const struct source_map *source, const pair_list *ranges, uint64_t *runs);
