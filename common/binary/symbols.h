/* A binary's symbols in address order. */
#pragma once

#include "binary/elf_file.h"

#define SYMBOL_NONE UINT32_MAX

struct symbol {
	uint64_t vaddr, size;
	const char *name;  /* as in the table */
	const char *file;  /* of a local symbol that follows a FILE symbol; else NULL */
	uint64_t hash;	   /* of the name */
	uint32_t unit;	   /* of a local symbol: how many FILE symbols precede it */
	uint32_t number;   /* the N of a local symbol's name/N; 0 for a global one */
	uint32_t namesake; /* the index of local symbol N - 1, or SYMBOL_NONE */
	uint8_t type;	   /* STT_ */
	bool absolute;
	bool dotted; /* the name has a dot, as those that compilers make up do */
};

struct address_range {
	uint64_t start, end;
};

struct symbols {
	ARRAY(struct symbol) list;	     /* at one address, functions come first */
	ARRAY(struct address_range) islands; /* data among the code, in order */
};

/* One file's .symtab, and another's .dynsym unless that is NULL. Strings point into them. */
void symbols_init(struct symbols *symbols, const struct elf_file *file,
		  const struct elf_file *exporter);
void symbols_release(struct symbols *symbols);

/* The index of the first symbol at or above `vaddr`; the count if there is none. */
size_t symbols_from(const struct symbols *symbols, uint64_t vaddr);
/* The symbols in a stretch of code run from the returned one up to `*past`. */
const struct symbol *symbols_within(const struct symbols *symbols, uint64_t start, uint64_t end,
				    const struct symbol **past);
/* The variable or function that `vaddr` lies in, or NULL. Labels have no size to lie in. */
const struct symbol *symbol_holding(const struct symbols *symbols, uint64_t vaddr);
/* The first island that ends above `vaddr`, or NULL. */
const struct address_range *symbols_island_from(const struct symbols *symbols, uint64_t vaddr);
bool symbols_in_island(const struct symbols *symbols, uint64_t vaddr);
