/* A function's instructions, decoded one after another from its start. */
#pragma once

#include "binary/functions.h"
#include "binary/instruction.h"

/* It starts zeroed, and can be used again for another function. */
struct listing {
	const struct function *function;
	const uint8_t *bytes; /* the function's extent; NULL if the file does not hold it */
	size_t readable;      /* how many bytes follow in the section */
	ARRAY(struct instruction) steps; /* up to the first invalid one */
	ARRAY(uint32_t)
	notable;	/* the indexes of all that have a flow or a target, and of few others */
	unsigned flows; /* a bit for each flow that was met */
};

void listing_decode(struct listing *listing, const struct functions *functions,
		    const struct function *function);
void listing_release(struct listing *listing);

static inline bool listing_has(const struct listing *listing, enum flow flow)
{
	return listing->flows >> flow & 1;
}
