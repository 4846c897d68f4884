/*
 * Turns a program's code into code for the sandbox. Arithmetic stays as it is, but with its memory
 * operand led to the private copy. Branches and the stack go through the sandbox's routines.
 * A translation holds only offsets in its page, and so serves wherever that page is mapped.
 */
#pragma once

#include "recorder/lookahead/allow_list.h"
#include "recorder/lookahead/sandbox.h"

enum {
	BLOCK_BYTES_MAX = 1 << 14, /* of one translation */
};

ZyanStatus decode_instruction(struct decoded *instruction, const uint8_t *bytes, size_t size);

/*
 * Translates a block: the start of the `size` bytes of `code`, which lie at `offset` in their page.
 * Writes at `to`, in the sandbox, and returns the end.
 */
uint8_t *translate_block(struct sandbox *box, uint8_t *to, const uint8_t *code, size_t size,
			 uint32_t offset);
