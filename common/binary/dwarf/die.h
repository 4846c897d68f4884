/* DWARF's entries, through libdw. What cannot be read is an error, and never taken for absent. */
#pragma once

#include <elfutils/libdw.h>

#include "binary/elf_file.h"

/* After libdw has failed on `section` of `file`. */
noreturn void dwarf_fail(const struct elf_file *file, const char *section);

/* The entry's own attribute, or 0. */
uint64_t die_number(Dwarf_Die *die, unsigned attribute);
/* These two also ask its abstract origin and its declaration. The list ends with 0. */
uint64_t die_inherited_number(const struct elf_file *file, Dwarf_Die *die, unsigned attribute);
const char *die_string(const struct elf_file *file, Dwarf_Die *die, const unsigned *attributes);
/* The end of that chain. */
Dwarf_Die die_declaration(const struct elf_file *file, Dwarf_Die die);

struct die_walk {
	const struct elf_file *file;
	/* Returns what the entry's children get as `outer`. */
	ptrdiff_t (*visit)(void *context, Dwarf_Die *die, ptrdiff_t outer);
	void *context;
};

/* Visits all that is under a unit's root, parents first. */
void die_walk(const struct die_walk *walk, Dwarf_Die *root, ptrdiff_t outer);
