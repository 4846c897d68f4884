/*
 * DWARF: the source line and the inlined calls at an address. A unit is indexed when it is first
 * asked about, so an index serves one thread at a time.
 */
#pragma once

#include "binary/dwarf/line_table.h"
#include "binary/locate.h"

struct debug_info;

/* What compiled a unit. */
struct producer {
	const char *unit;	/* the name of the source file, as it was given; or NULL */
	unsigned gcc_version;	/* the major one, or 0 if it was not GCC */
	bool omits_first_lines; /* clang -gline-tables-only, without -fdebug-info-for-profiling */
};

/* A function, or a call that was inlined into one. */
struct scope {
	const struct scope *caller; /* NULL for a function */
	const struct producer *producer;
	const char *name;    /* the linkage name if it has one; NULL if nameless */
	uint64_t start;	     /* of its first stretch of code; 0 if it has none */
	uint32_t first_line; /* of its declaration */
	uint32_t call_line, call_discriminator; /* in the caller */
};

struct source_line {
	const char *path; /* NULL if unknown */
	uint32_t line, discriminator;
};

/* One stretch of a function's code. */
struct function_part {
	uint64_t start, end;
	const char *name;
};

/* Whether the file, or the debug file attached to it, has DWARF. */
bool debug_info_present(const struct elf_file *file);
/* This and every lookup die on DWARF that cannot be read, naming the cause and the cure. */
struct debug_info *debug_info_open(const struct elf_file *file, const struct file_search *search);
void debug_info_close(struct debug_info *info);

/* False if no line table covers the address. Needs no .dwo file. Line 0 means no one line. */
bool debug_info_line(struct debug_info *info, uint64_t vaddr, struct source_line *line);
/* As line_table_rows(). */
struct line_rows debug_info_rows(struct debug_info *info, uint64_t start, uint64_t end);
/* The innermost scope at an address, or NULL. */
const struct scope *debug_info_scope(struct debug_info *info, uint64_t vaddr);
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
