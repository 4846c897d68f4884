/* The other files that a binary's DWARF goes on in: dwz's shared file, and those of split DWARF. */
#pragma once

#include "binary/dwarf/units.h"
#include "binary/locate.h"

/* It starts zeroed. */
struct companion {
	struct elf_file file;
	struct dwarf_sections sections;
	struct dwarf_file dwarf;
};

void companion_release(struct companion *companion);

/*
 * Opens the file that `file` names in .gnu_debugaltlink or .debug_sup, if it names one. Dies if
 * that cannot be found.
 */
void supplement_open(struct companion *supplement, const struct elf_file *file,
		     const struct file_search *search);

/* What a skeleton unit says of its other half. */
struct skeleton {
	uint64_t id, base_vaddr;
	const char *name, *build_folder; /* of the .dwo file; either may be NULL */
	struct span addresses, ranges;	 /* the binary's sections, from this unit's part on */
};

/* A .dwp file. It starts zeroed but for the first three members. */
struct package {
	const struct elf_file *binary, *debug_file;
	const struct file_search *search;

	bool was_sought;
	struct companion whole;
	struct span index;
};

/* Opens the package if there is one, and only the first time. */
void package_seek(struct package *package);

/*
 * After that, returns the split unit: from the package, or else from a .dwo or object file, which
 * `split` then holds. Dies naming the file that is missing.
 */
const struct dwarf_unit *split_unit_open(struct companion *split, const struct skeleton *skeleton,
					 const struct package *package);
