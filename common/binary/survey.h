/*
 * What the rest of a binary says about each function. Its blocks cannot be found from its own code
 * alone: other functions jump into it, and tables and relocations point into it.
 */
#pragma once

#include "base/sort.h"
#include "binary/functions.h"

enum mark {
	MARK_ENTRY = 1 << 0,	  /* reached from outside the function, or its address is taken */
	MARK_REFERENCED = 1 << 1, /* data points here, so an indirect jump may lead here */
	MARK_LABEL = 1 << 2,	  /* a block starts here for any other reason */
};

enum trait {
	TRAIT_OPAQUE = 1 << 0,	/* BOLT finds no blocks in it */
	TRAIT_TRIMMED = 1 << 1, /* its padding is in use, and so is no part of it */
	TRAIT_UNRULY = 1 << 2,	/* BOLT finds its blocks but would not move them */
};

/* x86 only: BOLT does not read AArch64's. */
struct jump_table {
	uint64_t vaddr;
	const uint8_t *bytes;
	uint32_t capacity; /* the entries that fit before the next table, or its symbol's end */
	uint32_t owner;	   /* the index of the first function that uses it */
	uint32_t number;   /* among the owner's tables, in the order of its code */
	bool relative;	   /* entries are 32-bit distances from `vaddr`, not 64-bit addresses */
	bool shared;	   /* another part of a split function uses it too */
};

struct survey {
	const struct functions *functions;
	bool has_relocations;		      /* it was linked with --emit-relocs */
	uint32_t *families;		      /* by function index, from families_find() */
	uint8_t *traits;		      /* by function index */
	ARRAY(struct sort_key) marks;	      /* an address and its enum mark, in order */
	ARRAY(struct jump_table) tables;      /* in address order */
	ARRAY(struct sort_key) tables_by_kin; /* the owner's survey_kin(), and a table's index */
};

/* Decodes all the code, on all threads. */
void survey_take(struct survey *survey, const struct functions *functions);
void survey_release(struct survey *survey);

/* As function_at(), but without the padding that is in use. */
const struct function *survey_function_at(const struct survey *survey, uint64_t vaddr);

/* A number that only the parts of one function share. */
static inline uint64_t survey_kin(const struct survey *survey, size_t function)
{
	return survey->families[function] ? survey->families[function] : function + 1;
}
