/* A binary's code as BOLT sees it, and the places in it that fdata names. */
#pragma once

#include "binary/bat.h"
#include "binary/survey.h"

struct code {
	const struct functions *functions;
	struct survey survey;
	struct bat bat;
};

/* Dies if the binary has a translation note that cannot be read. */
void code_load(struct code *code, const struct functions *functions);
void code_release(struct code *code);

/*
 * A place is a function and an offset in one word. In a binary that BOLT has rewritten, it is the
 * hot part of the function and the offset in the original. Places sort as their addresses do.
 */
#define PLACE_UNKNOWN UINT64_C(0)

static inline uint64_t place_make(size_t function, uint32_t offset)
{
	return (uint64_t)(function + 1) << 32 | offset;
}

static inline size_t place_function(uint64_t place)
{
	return (place >> 32) - 1;
}

static inline uint32_t place_offset(uint64_t place)
{
	return (uint32_t)place;
}

/* 1 + the index of the function that holds `vaddr`, or 0. */
uint32_t code_function_number(const struct code *code, uint64_t vaddr);
/* `is_source` for where a branch starts. The second form saves looking the function up. */
uint64_t code_place(const struct code *code, uint64_t vaddr, bool is_source);
uint64_t code_place_in(const struct code *code, uint32_t number, uint64_t vaddr, bool is_source);
/* The index of the function that the places of `function` name. */
size_t code_home(const struct code *code, const struct function *function);
/* Whether `vaddr` is in the old copy of a function that BOLT has moved, which never runs. */
bool code_is_abandoned(const struct code *code, uint64_t vaddr);
/* The name under which llvm-bolt looks the function up, unescaped. */
void code_put_name(struct buffer *out, const struct code *code, const struct function *function);
