/*
 * The kernel's symbols, as /proc/kallsyms lists them:
 *	ffffffff816da3e0 T unmap_vmas
 *	ffffffffc0a41010 t ext4_has_free_clusters	[ext4]
 */
#pragma once

#include "base/io/input.h"
#include "profile/carried_symbols.h"

struct kernel_symbol {
	uint64_t address;
	size_t name;	/* where it starts in `names` */
	uint32_t owner; /* in `owners`; the kernel's own have "" */
	bool is_code;
};

/* It starts zeroed. */
struct kallsyms {
	ARRAY(struct kernel_symbol) list; /* by address, and then as listed */
	struct buffer names;
	struct names owners;
};

/* Dies if it is no such list, or its addresses are hidden. */
void kallsyms_read(struct kallsyms *kallsyms, struct input *in);
void kallsyms_release(struct kallsyms *kallsyms);

/* Where the kernel or one of its modules lay. */
struct kernel_part {
	uint64_t origin; /* what a profile's offsets count from */
	uint32_t owner;
};

/* False if the list does not have the module. */
bool kallsyms_find_part(const struct kallsyms *kallsyms, const struct module *module,
			struct kernel_part *part);
/*
 * Fills in all but the module, for the function at an offset; false if there is none. For the
 * padding before a function it gives that function.
 */
bool kallsyms_find(const struct kallsyms *kallsyms, struct kernel_part part, uint64_t offset,
		   struct carried_symbol *symbol);
