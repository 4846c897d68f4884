/*
 * The sections of DWARF that we use, inflated and relocated, and a libdw handle over them. Left to
 * open files itself, the libdw of Debian 12 reads no zstd, no package, no kernel module and no
 * -gsplit-dwarf=single, and passes in silence over a section that is damaged.
 */
#pragma once

#include <elfutils/libdw.h>

#include "binary/elf_file.h"

enum dwarf_section {
	SECTION_INFO,
	SECTION_TYPES,
	SECTION_ABBREV,
	SECTION_STR,
	SECTION_STR_OFFSETS,
	SECTION_LINE_STR,
	SECTION_ADDR,
	SECTION_RANGES,
	SECTION_RNGLISTS,
	SECTION_LINE,
	DWARF_SECTIONS,
};

/* It starts zeroed. A section that is missing is empty. */
struct dwarf_sections {
	struct span bytes[DWARF_SECTIONS];
	ARRAY(void *) copies;
};

/* The section .debug_NAME, or .zdebug_NAME as old linkers call a compressed one; or NULL. */
const struct elf_section *dwarf_section_named(const struct elf_file *file, const char *name);
/* `suffix` is "" or ".dwo". These two die naming a section that is damaged. */
void dwarf_sections_read(struct dwarf_sections *sections, const struct elf_file *file,
			 const char *suffix);
/* Any other section, which `sections` then keeps. */
struct span dwarf_sections_read_one(struct dwarf_sections *sections, const struct elf_file *file,
				    const char *name);
void dwarf_sections_release(struct dwarf_sections *sections);

/* It starts zeroed. */
struct dwarf_handle {
	Dwarf *dwarf;
	Elf *elf;
	struct outline *outline;
};

/* The bytes are not copied. False if libdw refuses them. */
bool dwarf_handle_open(struct dwarf_handle *handle, const struct span bytes[DWARF_SECTIONS]);
void dwarf_handle_release(struct dwarf_handle *handle);
