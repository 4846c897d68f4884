/* The names under which GCC looks for a function's counts. DWARF does not always have them. */
#pragma once

#include "sampleprof/program.h"

typedef ARRAY(const struct source_function *) name_list;

/* Adds the other names of the code at `part`: aliases, and twins that the linker folded into it. */
void gcc_names_at(name_list *names, struct program *program, const struct func_range *part);

/* A constructor's name has C1, C2 or C4 in it, and a destructor's D1, D2 or D4. */
enum structor_variant {
	STRUCTOR_COMPILED = '2', /* the one with code; the first is mostly its alias */
	STRUCTOR_DECLARED = '4', /* the one in the source, of which the others are clones */
};

/* That variant of a constructor or a destructor. Any other function is returned as it is. */
const struct source_function *gcc_structor(struct program *program,
					   const struct source_function *function,
					   enum structor_variant variant);

/* For GCC 16: the function at `part` as distinct from its namesakes in other source files. */
const struct source_function *gcc_function_of_file(struct program *program,
						   const struct func_range *part);
