/*
 * DWARF: the source line and the inlined calls at an address. A unit is indexed when it is first
 * asked about, so only one thread at a time may ask.
 */
#pragma once

#include "binary/dwarf/line_table.h"
#include "binary/dwarf/scopes.h"
#include "binary/locate.h"

struct debug_info;

struct source_line {
	const char *path; /* NULL if unknown */
	uint32_t line, discriminator;
};

/* All that DWARF says of an address but its file. */
struct source_place {
	uint32_t scope; /* the number of the innermost, or 0 */
	uint32_t line, discriminator;
};

/* Whether the file, or the debug file attached to it, has DWARF. */
bool debug_info_present(const struct elf_file *file);
/* This and every lookup die on DWARF that cannot be read, naming the cause and the cure. */
struct debug_info *debug_info_open(const struct elf_file *file, const struct file_search *search);
void debug_info_close(struct debug_info *info);

/* Indexes the scopes at many addresses, side by side. */
void debug_info_index(struct debug_info *info, const address_list *vaddrs);
/* The same, and fills in their places, which start zeroed. The addresses must rise. */
void debug_info_locate(struct debug_info *info, const address_list *vaddrs,
		       struct source_place *places);

/* False if no line table covers the address. Needs no .dwo file. Line 0 means no one line. */
bool debug_info_line(struct debug_info *info, uint64_t vaddr, struct source_line *line);
/* As line_table_rows(). */
struct line_rows debug_info_rows(struct debug_info *info, uint64_t start, uint64_t end);
/* The innermost scope at an address, or NULL. */
const struct scope *debug_info_scope(struct debug_info *info, uint64_t vaddr);
/* Scopes are numbered from 1 without gaps, though not in any fixed order. */
size_t debug_info_scope_number(const struct scope *scope);
size_t debug_info_scope_count(const struct debug_info *info); /* so far */
/* Where an inlined call stands in its caller's source. */
struct source_line debug_info_call_site(struct debug_info *info, const struct scope *scope);
/* The part of a named function that holds an address, or NULL. */
const struct function_part *debug_info_part(struct debug_info *info, uint64_t vaddr);
/* That of the unit at an address, or NULL. */
const struct producer *debug_info_producer(struct debug_info *info, uint64_t vaddr);
/* For a lambda or an implicit member, to which GCC gives no first line: its class's, or 0. */
uint32_t debug_info_class_line(struct debug_info *info, const struct scope *scope);
/* Visits the parts in every unit that has been asked about, in the order of the units. */
void debug_info_each_part(const struct debug_info *info,
			  void (*visit)(void *context, const struct function_part *part),
			  void *context);
