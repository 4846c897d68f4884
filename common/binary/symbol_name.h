/* A symbol's name is a stem, and the suffixes that compilers and BOLT append: foo.isra.0.cold. */
#pragma once

#include "base/span.h"

/* As a set, with a bit for each. */
enum suffix {
	SUFFIX_COLD = 1 << 0,	       /* .cold or .warm */
	SUFFIX_COLD_NUMBERED = 1 << 1, /* .cold.1 */
	SUFFIX_PART = 1 << 2,	       /* .part.0, what is left after partial inlining */
	SUFFIX_THINLTO = 1 << 3,       /* .llvm.8127 */
	SUFFIX_CLONE = 1 << 4,	       /* .isra.0, .constprop.0, BOLT's .org.0 and the like */
	SUFFIX_COROUTINE = 1 << 5,     /* .resume, .destroy or .cleanup */

	SUFFIXES_OF_FRAGMENTS = SUFFIX_COLD | SUFFIX_COLD_NUMBERED,
	/* From build to build of one function. */
	SUFFIXES_THAT_VARY = SUFFIXES_OF_FRAGMENTS | SUFFIX_PART | SUFFIX_THINLTO | SUFFIX_CLONE,
};

/* Up to the first dot, whatever follows it. */
struct span symbol_stem(const char *name);
/* Up to the first suffix of these kinds. */
struct span symbol_cut(struct span name, unsigned kinds);
/* Without the last suffix, if that is of these kinds. */
struct span symbol_trim(struct span name, unsigned kinds);

/* Whether it names code that was split off a function, as foo.cold.1 does. */
static inline bool symbol_is_fragment(const char *name)
{
	return *symbol_cut(span_of(name), SUFFIXES_OF_FRAGMENTS).end;
}
