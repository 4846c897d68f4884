/* Walks over the relocations of several sections. */
#pragma once

#include "binary/elf_file.h"

enum relocation_set {
	RELOCATIONS_DYNAMIC, /* the loader's; of a static executable, BOLT reads only .rela.dyn */
	RELOCATIONS_IN_CODE, /* those that --emit-relocs has kept */
	RELOCATIONS_IN_DATA, /* the same, in data other than unwind tables */
};

struct relocation_walk {
	const struct elf_file *file;
	enum relocation_set set;
	size_t next_section, next;
	struct elf_table table;
};

struct relocation_walk relocations_of(const struct elf_file *file, enum relocation_set set);
bool relocation_next(struct relocation_walk *walk, struct elf_relocation *relocation);

/* Calls `visit` with each link-time address that the loader rebases in the file's data. */
void relocations_each_pointer(const struct elf_file *file,
			      void (*visit)(void *context, uint64_t vaddr), void *context);
