/* Where an x86 indirect jump gets its target, as far as the instructions before it tell. */
#pragma once

#include "binary/listing.h"

enum jump_form {
	JUMP_UNKNOWN,
	JUMP_ABSOLUTE, /* jmp *TABLE(,%i,8), or a load like it into the jump's register */
	JUMP_RELATIVE, /* lea TABLE(%rip),%b; movslq (%b,%i,4),%r; add %b,%r; jmp *%r */
};

struct jump_source {
	enum jump_form form;
	uint64_t table;
};

/* `first` and `jump` are in the listing. Nothing before `first` is looked at. */
struct jump_source x86_jump_source(const struct listing *listing, const struct instruction *first,
				   const struct instruction *jump);
/* Whether something from `first` to `jump` pops the stack, which makes the jump a tail call. */
bool x86_jump_follows_epilogue(const struct listing *listing, const struct instruction *first,
			       const struct instruction *jump);
