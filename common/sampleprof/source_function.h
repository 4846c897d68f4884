/* Source functions. To a compiler's profile, all the code of one name is one function. */
#pragma once

#include "base/names.h"

struct source_function {
	const char *name;
	const char *file; /* only where GCC tells namesakes apart by it; else NULL */
	uint32_t number;
	uint32_t part_count; /* stretches of code */
	bool ran;	     /* a range starts in it */
	bool touched;	     /* or a branch starts or ends in it */
	uint64_t guid;
	uint64_t checksum; /* of its control flow, in a binary with pseudo probes */
};

/* It starts zeroed. Its functions never move. */
struct source_functions {
	struct names names;
	ARRAY(struct source_function *) list; /* by number */
};

/* The function of that name, made if it is new. */
struct source_function *source_functions_add(struct source_functions *functions, struct span name);
void source_functions_release(struct source_functions *functions);

/* Without .llvm.N and .part.N, as LLVM's FunctionSamples::getCanonicalFnName(). */
struct span name_trimmed(struct span name);
/* Without .resume and the like: clang splits a coroutine after it has applied the profile. */
struct span name_before_splitting(const char *name);
/* Without the suffixes of the clones that GCC makes after it has applied the profile. */
struct span gcc_name_of_symbol(const char *symbol);
/* The name of the function that a symbol is a piece or a clone of. */
struct span name_of_owner(const char *symbol);

/* LLVM's LineLocation: a probe, or a line from the function's first; and a discriminator. */
static inline uint64_t location_make(uint32_t line, uint32_t discriminator)
{
	return (uint64_t)line << 32 | discriminator;
}

static inline uint32_t location_line(uint64_t location)
{
	return (uint32_t)(location >> 32);
}

static inline uint32_t location_discriminator(uint64_t location)
{
	return (uint32_t)location;
}

struct scope;

/* A function's own code, or its code where it was inlined into another instance. */
struct inline_instance {
	const struct inline_instance *caller; /* or NULL */
	const struct source_function *function;
	const struct scope *scope; /* NULL for the instances of probes */
	uint32_t first_line;
	uint64_t site;	   /* in the caller */
	uint64_t raw_site; /* the same, with the discriminator as DWARF has it */
	bool site_is_lost; /* the compiler will not find the call, so its callers mean nothing */
	size_t number;
};
