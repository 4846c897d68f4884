/* movs, stos, lods, cmps and scas. They find their own way to memory, so C does their work. */
#pragma once

#include "recorder/lookahead/allow_list.h"
#include "recorder/lookahead/memory_copy.h"

/*
 * Applies one to the copy's registers and memory. False if it cannot be followed to its end. A rep
 * takes a step for each element, or for each page where it only copies or fills.
 */
bool string_instruction_run(struct memory_copy *memory, const struct decoded *instruction,
			    size_t *steps_left);
