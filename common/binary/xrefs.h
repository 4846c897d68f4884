/*
 * What the rest of a binary says about each function. Its blocks cannot be found from its own code
 * alone: other functions jump into it, and tables and relocations point into it.
 */
#pragma once

#include "base/sort.h"
#include "binary/arch/arch.h"

enum mark {
	MARK_ENTRY = 1 << 0,	  /* reached from outside the function, or its address is taken */
	MARK_REFERENCED = 1 << 1, /* data points here, so an indirect jump may lead here */
	MARK_LABEL = 1 << 2,	  /* a block starts here for any other reason */
};

enum trait {
	TRAIT_UNDECODABLE = 1 << 0,
	TRAIT_HAS_SHORT_LOOP = 1 << 1,	   /* a FLOW_LOOP */
	TRAIT_POINTS_INTO_ITSELF = 1 << 2, /* other than by a branch */
	TRAIT_PADDING_REFERENCED = 1 << 3,
	TRAIT_PADDING_HOLDS_CODE = 1 << 4,
	TRAIT_NEVER_RETURNS = 1 << 5,
};

struct jump_table {
	uint64_t vaddr;
	const uint8_t *bytes;
	uint32_t capacity; /* the entries that fit before the next table, or its symbol's end */
	uint32_t owner;	   /* the index of the first function that uses it */
	uint32_t number;   /* among the owner's tables, in the order of its code */
	bool relative;	   /* entries are 32-bit distances from `vaddr`, not 64-bit addresses */
	bool shared;	   /* another part of a split function uses it too */
};

struct xrefs {
	const struct functions *functions;
	const struct arch *arch;
	bool has_relocations;			/* it was linked with --emit-relocs */
	uint32_t *groups;			/* by function index, from fragment_groups_find() */
	uint8_t *traits;			/* by function index */
	ARRAY(struct sort_key) marks;		/* an address and its enum mark, in order */
	ARRAY(struct jump_table) tables;	/* in address order */
	ARRAY(struct sort_key) tables_by_group; /* the owner's xrefs_group(), and a table's index */
	ARRAY(struct sort_key) fragments;	/* the same for each part of a split function */
};

/* Decodes all the code, on all threads. */
void xrefs_init(struct xrefs *xrefs, const struct functions *functions);
void xrefs_release(struct xrefs *xrefs);

/* A number that only the parts of one function share: 1 + the index of its head. */
static inline uint64_t xrefs_group(const struct xrefs *xrefs, size_t function)
{
	return xrefs->groups[function] ? xrefs->groups[function] : function + 1;
}

/*
 * By function index, a number that the fragments of one function share, or 0 for a function that is
 * whole. The caller frees the array.
 */
uint32_t *fragment_groups_find(const struct functions *functions);
