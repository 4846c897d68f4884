/* A binary's functions, with the bounds of BOLT's RewriteInstance::discoverFileObjects(). */
#pragma once

#include "binary/symbols.h"

enum function_origin {
	ORIGIN_SYMBOL,
	ORIGIN_FDE,	    /* only the unwind tables know it */
	ORIGIN_CARRIED,	    /* it is in no file, and a profile has brought its name */
	ORIGIN_PLT_SLOT,    /* named after the function that it leads to */
	ORIGIN_PLT_SECTION, /* the start of a PLT, up to its first named slot */
};

struct function {
	uint64_t vaddr;
	uint32_t size;
	uint32_t extent; /* the size and the padding after it */
	/*
	 * As in the symbol table, fit to demangle: "helper" for helper/2, "puts" for puts@PLT,
	 * ".plt" for a PLT's start, "" for ORIGIN_FDE.
	 */
	const char *name;
	union {
		uint64_t lsda;	   /* its exception table, or 0 */
		uint64_t got_word; /* of ORIGIN_PLT_SLOT */
	};
	uint32_t symbol; /* the index of the symbol that `name` is from, or SYMBOL_NONE */
	uint8_t origin;	 /* enum function_origin */
	bool overlaps;	 /* another function or an FDE disputes its bounds */
};

struct functions {
	const struct elf_file *file;
	ARRAY(struct function) list; /* in address order */
	const struct symbols *symbols;
	/* For lookup: how many functions start before each slice of 1 << slice_bits bytes. */
	ARRAY(uint32_t) slices;
	unsigned slice_bits;
};

/* Works for any machine. */
void functions_init(struct functions *functions, const struct elf_file *file,
		    const struct symbols *symbols);
/* For a table with no file: makes its `list`, which the caller has filled, ready for lookup. */
void functions_index(struct functions *functions);
void functions_release(struct functions *functions);

/* The function whose extent holds `vaddr`, or NULL. */
const struct function *function_at(const struct functions *functions, uint64_t vaddr);

static inline size_t function_index(const struct functions *functions,
				    const struct function *function)
{
	return (size_t)(function - functions->list.items);
}

/* Within its size, which leaves out the padding. */
static inline bool function_holds(const struct function *function, uint64_t vaddr)
{
	return vaddr - function->vaddr < function->size;
}

static inline bool function_is_plt(const struct function *function)
{
	return function->origin >= ORIGIN_PLT_SLOT;
}
