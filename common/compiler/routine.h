/* Source functions. To a compiler's profile, all the code of one name is one routine. */
#pragma once

#include "base/names.h"

struct routine {
	const char *name;
	uint32_t number;
	uint32_t part_count; /* stretches of code */
	bool ran;	     /* a range starts in it */
	bool touched;	     /* or a branch starts or ends in it */
	uint64_t guid;
	uint64_t checksum; /* of its control flow, in a binary with pseudo probes */
};

/* It starts zeroed. Its routines never move. */
struct routines {
	struct names names;
	ARRAY(struct routine *) list; /* by number */
};

/* The routine of that name, made if it is new. */
struct routine *routines_add(struct routines *routines, struct span name);
void routines_release(struct routines *routines);

/* A name without the .llvm.N and .part.N that optimisers append. */
struct span name_trimmed(struct span name);
/* The name of the routine that a symbol is a piece or a clone of. */
struct span name_of_owner(const char *symbol);

/* A place in a routine: a line counted from its first, or a probe; and a discriminator. */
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

/* One copy of a routine's code: its own, or one that was inlined into another copy. */
struct copy {
	const struct copy *caller; /* or NULL */
	const struct routine *routine;
	uint64_t site;	   /* in the caller */
	uint64_t raw_site; /* the same, with the discriminator as DWARF has it */
	bool site_is_lost; /* the call had no probe, so its callers mean nothing */
	size_t number;
};
