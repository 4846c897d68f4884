/* One unit's functions and inlined calls, by address. */
#pragma once

#include "binary/dwarf/claims.h"
#include "binary/dwarf/die.h"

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
	uint32_t call_file, call_line, call_discriminator; /* in the caller */
	const char *die;				   /* where its entry starts */
};

/* One stretch of a function's code. */
struct function_part {
	uint64_t start, end;
	const char *name;
};

/* It starts zeroed, and may not move. */
struct scopes {
	const struct dwarf_unit *unit;
	struct producer producer;
	ARRAY(struct scope) list;
	claim_list claims; /* of the innermost scopes, which are known by their places in `list` */
	ARRAY(struct function_part) parts; /* by address */
};

/* Dies on damage. Release them even then. */
void scopes_read(struct scopes *scopes, const struct dwarf_unit *unit, uint64_t lowest_code);
void scopes_release(struct scopes *scopes);

/* The line of the class that declares a scope's function, or 0. `known` starts zeroed. */
uint32_t scopes_class_line(const struct scopes *scopes, const struct scope *scope,
			   struct map *known);
