/* The units of .debug_info in one file. Once they are listed, any thread may read them. */
#pragma once

#include "base/map.h"
#include "binary/dwarf/abbreviations.h"
#include "binary/dwarf/sections.h"

struct dwarf_unit {
	const struct dwarf_file *dwarf;
	uint64_t offset;  /* of its header in .debug_info */
	struct span dies; /* the first is its root */
	const struct abbreviations *abbreviations;
	struct encoding encoding;
	uint8_t type; /* DW_UT_compile and so on, even before DWARF 5 */
	bool is_c;
	uint64_t id; /* that a skeleton shares with its split unit */
	/* Where its parts of other sections start. */
	uint64_t addr_base, rnglists_base, str_offsets_base;
	uint64_t base_vaddr; /* that its ranges count from */
};

/* It starts zeroed, and may not move. */
struct dwarf_file {
	const struct elf_file *file;
	struct span bytes[DWARF_SECTIONS];
	const struct dwarf_file *supplement; /* dwz's shared file, or NULL */
	ARRAY(struct dwarf_unit) units;
	ARRAY(struct abbreviations *) tables;
	struct map table_numbers; /* from 1, by offset and encoding */
};

/* The bytes are not copied. Dies if a unit's header or root is damaged; release it even then. */
void dwarf_file_init(struct dwarf_file *dwarf, const struct elf_file *file,
		     const struct span bytes[DWARF_SECTIONS]);
void dwarf_file_release(struct dwarf_file *dwarf);
