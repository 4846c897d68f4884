/* A profile's call stacks with their source-level names, ready for other programs' formats. */
#pragma once

#include <stdio.h>

#include "view/call_paths.h"
#include "view/naming.h"

/* What the counts are of. */
enum export_measure {
	EXPORT_SAMPLES,
	EXPORT_PERIODS,
	EXPORT_BYTES, /* executed, from contexts */
	EXPORT_CALLS, /* from traces */
};

/* The strings are numbers in `strings`, where 0 is "". */
struct source_frame {
	uint32_t name;	  /* demangled, without parameters */
	uint32_t mangled; /* if that differs */
	uint32_t path;
	uint32_t first_line, line;
};

/* One address: its function, and then each that was inlined there, outermost first. */
struct export_site {
	const struct image *image; /* NULL in no module */
	uint64_t vaddr;		   /* OUTSIDE if it is not known */
	size_t first, depth;	   /* in `frames` */
};

/* It starts zeroed, but for the first four. */
struct export
{
	const struct view *view;
	enum name_style style;
	bool wants_inlined, wants_lines;
	enum export_measure measure;
	struct call_paths paths;
	ARRAY(struct export_site) sites; /* as numbered in `paths` */
	ARRAY(struct source_frame) frames;
	struct names strings;
};

/* Fills in `measure` and `paths`. The view's images must be open. Dies if there is no path. */
void export_gather(struct export *export);
/* Fills in the rest. */
void export_name(struct export *export);

void export_write_folded(FILE *out, struct export *export);
void export_write_pprof(FILE *out, struct export *export);

/* NULL if it has none, or none is wanted. */
static inline struct debug_info *export_dwarf(const struct export *export, struct image *image)
{
	return export->wants_inlined && image->has_dwarf ? binary_dwarf(&image->binary) : NULL;
}
