/* Names of functions and addresses, for people. They are raw: escape them for where they go. */
#pragma once

#include "view/view.h"

enum name_style {
	NAME_MANGLED,
	NAME_FULL,  /* demangled, with parameters */
	NAME_BRIEF, /* demangled, without */
	NAME_SHORT, /* and without the arguments of templates */
};

/* Any suffix, such as ".cold", is kept. */
void display_name_of_symbol(struct buffer *out, const char *name, enum name_style style);

static inline bool function_has_name(const struct function *function)
{
	return function && *function->name;
}

/* Of its aliases, the one that people know: malloc, not __GI___libc_malloc or malloc@@V1. */
struct span function_plain_name(const struct image *image, const struct function *function);

/*
 * main, puts@plt, or helper/2 for the second local symbol of its name. Code with no name goes by
 * its module: [libc.so.6]+0x2a1c0 if the unwind tables know its start, and else [libc.so.6].
 * With no image it is [unknown].
 */
void display_name_of_function(struct buffer *out, const struct image *image,
			      const struct function *function, enum name_style style);

/* An address in the code. In no module, it has no image. */
struct named_address {
	const struct image *image;
	const struct function *function; /* NULL unless it has a name */
	uint64_t offset;		 /* into the function, or else as the record has it */
	uint64_t vaddr;			 /* OUTSIDE if it is not known */
};

struct named_address view_name_address(const struct view *view, uint32_t module, uint64_t offset);
/* main+0x1f, [libc.so.6]+0x2a1c7 or "-". */
void display_name_of_address(struct buffer *out, const struct named_address *named,
			     enum name_style style);

/* Escapes `name` and fits it into `width` columns, giving up template arguments first. */
void display_name_fit(struct buffer *out, struct span name, size_t width);
/* How many a fitted name takes. */
int display_name_columns(struct span name);
