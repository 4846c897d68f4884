/*
 * One unit's DWARF line table, versions 2 to 5. libdw cannot serve here: it rejects a whole table
 * for one discriminator past 24 bits, and flow-sensitive and pseudo-probe builds are full of them.
 */
#pragma once

#include "base/memory.h"

struct line_sections {
	struct span lines;	  /* .debug_line */
	struct span line_strings; /* .debug_line_str */
	struct span strings;	  /* .debug_str */
	uint64_t lowest_code;	  /* what starts below it was discarded by the linker */
};

struct line_row {
	uint64_t vaddr;
	uint32_t line, discriminator, file;
	bool is_statement;
};

struct line_rows {
	const struct line_row *first, *past;
};

/* The rows of one unbroken stretch of code, by address. */
struct line_sequence {
	uint64_t start, end;
	size_t first_row, row_count;
};

struct line_file {
	const char *name; /* NULL if the table has none that we can reach */
	uint64_t folder;
	char *path; /* made on demand */
};

/* It starts zeroed, and points into the sections. */
struct line_table {
	ARRAY(struct line_row) rows;
	ARRAY(struct line_sequence) sequences;
	ARRAY(struct line_file) folders, files;
};

/* Where the last of a series of lookups ended. */
struct line_search {
	struct line_rows rest; /* of its sequence */
	uint64_t end;	       /* up to which no other sequence can take over */
};

/* Reads the table at `offset`. Returns NULL or what is wrong with it; release it either way. */
const char *line_table_read(struct line_table *table, const struct line_sections *sections,
			    uint64_t offset);
/* The row in force at an address, or NULL. Of several rows at one address, the last counts. */
const struct line_row *line_table_find(const struct line_table *table, uint64_t vaddr);
/* The same for addresses that rise. The search starts zeroed. */
const struct line_row *line_table_find_next(const struct line_table *table,
					    struct line_search *search, uint64_t vaddr);
/* All that are in force in a stretch of code that is not empty, as far as its sequence goes. */
struct line_rows line_table_rows(const struct line_table *table, uint64_t start, uint64_t end);
/* A row's file, or NULL. `build_folder` completes relative paths, and may be NULL. */
const char *line_table_path(struct line_table *table, uint32_t file, const char *build_folder);
/* Makes it ready to read another, with the memory that it has. */
void line_table_empty(struct line_table *table);
void line_table_release(struct line_table *table);
