/*
 * A function's basic blocks, exactly as BOLT's BinaryFunction::buildCFG() draws them: a
 * fall-through across a boundary that BOLT does not have makes it discard the function's whole
 * profile.
 */
#pragma once

#include "binary/disassembly.h"
#include "binary/dwarf/eh_frame.h"
#include "binary/xrefs.h"

struct block {
	uint64_t start;	   /* the offset of its first instruction */
	uint32_t last;	   /* and of its last */
	bool is_entry;	   /* reached from outside the function, or by an exception */
	bool ends_in_call; /* a conditional tail call counts */
	bool leads_on;	   /* to the next block */
};

/* It starts zeroed, and can be used again for another function. */
struct blocks {
	ARRAY(struct block) list; /* empty if something leads into an instruction */
	bool is_simple;		  /* its control flow is known well enough to lay it out anew */
	struct disassembly disassembly;
	ARRAY(uint8_t) marks; /* by offset */
	address_list pads;
};

void blocks_find(struct blocks *blocks, const struct xrefs *xrefs, const struct function *function);
void blocks_release(struct blocks *blocks);

/* How many blocks start at or below `offset`. */
size_t blocks_up_to(const struct blocks *blocks, uint32_t offset);
