/* The sections of DWARF that we use, inflated and relocated. */
#pragma once

#include "binary/elf_file.h"

enum dwarf_section {
	SECTION_INFO,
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

extern const char *const dwarf_section_names[DWARF_SECTIONS];

/* It starts zeroed. A section that is missing is empty. */
struct dwarf_sections {
	struct span bytes[DWARF_SECTIONS];
	ARRAY(void *) copies;
};

bool has_debug_info_section(const struct elf_file *file);
/* `suffix` is "" or ".dwo". These two die naming a section that is damaged. */
void dwarf_sections_read(struct dwarf_sections *sections, const struct elf_file *file,
			 const char *suffix);
/* Any other section, which `sections` then keeps. */
struct span dwarf_sections_read_one(struct dwarf_sections *sections, const struct elf_file *file,
				    const char *name);
void dwarf_sections_release(struct dwarf_sections *sections);
