/* The stubs through which code calls into other modules. */
#pragma once

#include "binary/elf_file.h"

struct plt_slot {
	uint64_t vaddr;
	uint64_t word;	   /* the GOT word that it jumps through */
	const char *name;  /* of the symbol that the loader puts there, or NULL */
	uint64_t resolver; /* without a name: the function that picks the target, or 0 */
};

typedef ARRAY(struct plt_slot) plt_slot_list;

bool section_is_plt(const struct elf_file *file, const struct elf_section *section);
/* The slots of all PLT sections. */
void plt_read(plt_slot_list *slots, const struct elf_file *file);
