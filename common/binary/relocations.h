/* Walks over the relocations of several sections. */
#pragma once

#include "binary/elf_file.h"

enum relocation_set {
	RELOCATIONS_DYNAMIC,
	RELOCATIONS_IN_CODE,
	RELOCATIONS_IN_DATA,
};

struct relocation_walk {
	const struct elf_file *file;
	enum relocation_set set;
	size_t next_section, next;
	struct elf_table table;
};

/* Those that the loader applies. Of a static executable, BOLT reads only .rela.dyn. */
struct relocation_walk relocations_dynamic(const struct elf_file *file);
/* Those that --emit-relocs has kept, in code or in data other than unwind tables. */
struct relocation_walk relocations_kept(const struct elf_file *file, enum relocation_set set);
bool relocation_next(struct relocation_walk *walk, struct elf_relocation *relocation);

/* Calls `visit` with each link-time address that the loader rebases in the file's data. */
void relocations_each_pointer(const struct elf_file *file,
			      void (*visit)(void *context, uint64_t vaddr), void *context);
