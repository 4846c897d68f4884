/* BOLT's rules for a binary's code, and the locations in it that fdata names. */
#pragma once

#include "bolt/bat.h"

struct bolt_code {
	struct binary *binary;
	const struct functions *functions;
	struct bat bat;
	bool lacks_translation; /* so BOLT will not read it, and what it would ignore is moot */
};

/* BOLT made it and left no way back to its input, so no profile of it can serve BOLT. */
static inline bool bolt_lacks_translation(const struct binary *binary)
{
	return binary_is_rewritten(binary) && !binary_bat_note(binary);
}

/* Dies if the binary has a translation note that cannot be read. */
void bolt_code_init(struct bolt_code *code, struct binary *binary);
void bolt_code_release(struct bolt_code *code);

/* As function_at(), but without padding that is in use. On threads, ask for the xrefs first. */
const struct function *bolt_function_at(const struct bolt_code *code, uint64_t vaddr);
/* The same as 1 + its index, or 0. */
uint32_t bolt_function_number(const struct bolt_code *code, uint64_t vaddr);
/* The index of the function that locations in `function` name: its hot part, if it is split. */
size_t bolt_home(const struct bolt_code *code, const struct function *function);
/* As blocks_find(), but finds none in a function that BOLT does not disassemble. */
void bolt_blocks_find(struct blocks *blocks, const struct bolt_code *code,
		      const struct function *function);

/*
 * A location is a function and an offset in one word. In a binary that BOLT has rewritten, it is
 * the hot part of the function and the offset in the original. They sort as their addresses do.
 */
#define BOLT_LOCATION_UNKNOWN UINT64_C(0)

static inline uint64_t bolt_location_make(size_t function, uint32_t offset)
{
	return (uint64_t)(function + 1) << 32 | offset;
}

static inline size_t bolt_location_function(uint64_t location)
{
	return (location >> 32) - 1;
}

static inline uint32_t bolt_location_offset(uint64_t location)
{
	return (uint32_t)location;
}

/* `is_source` for where a branch starts. The second form takes the function's number. */
uint64_t bolt_location_at(const struct bolt_code *code, uint64_t vaddr, bool is_source);
uint64_t bolt_location_in(const struct bolt_code *code, uint32_t number, uint64_t vaddr,
			  bool is_source);
