/* What the unwind tables say about functions: their bounds and their landing pads. */
#pragma once

#include "binary/elf_file.h"

struct fde {
	uint64_t vaddr, size;
	uint64_t lsda; /* the address of the function's exception table, or 0 */
};

typedef ARRAY(struct fde) fde_list;

/* In address order, one for each address. Damaged entries are left out. */
void eh_frame_read(fde_list *fdes, const struct elf_file *file);
/* Appends the landing pads in the exception table of the function at `vaddr`. */
void eh_frame_landing_pads(address_list *pads, const struct elf_file *file, uint64_t lsda,
			   uint64_t vaddr);
