/* A function's instructions, decoded one after another from its start. */
#pragma once

#include "binary/arch/instruction.h"
#include "binary/functions.h"

/* It starts zeroed, and can be used again for another function. */
struct disassembly {
	const struct function *function;
	const uint8_t *bytes; /* the function's extent; NULL if the file does not hold it */
	size_t readable;      /* how many bytes follow in the section */
	ARRAY(struct instruction) instructions; /* up to the first invalid one */
	ARRAY(uint32_t)
	notable;	/* the indexes of all that have a flow or a target, and of few others */
	unsigned flows; /* the set of those that were met */
};

void disassembly_decode(struct disassembly *disassembly, const struct functions *functions,
			const struct function *function);
void disassembly_release(struct disassembly *disassembly);

static inline bool disassembly_has(const struct disassembly *disassembly, enum flow flow)
{
	return disassembly->flows & FLOWS_OF(flow);
}
