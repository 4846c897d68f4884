/* Where the code that a profile names has gone in another build, and what runs in changed code. */
#pragma once

#include "rebase/flow_counts.h"
#include "resolve/resolved_profile.h"

/* What becomes of a count, worst first. */
enum fate {
	FATE_NO_FUNCTION, /* the new build has none like the old one */
	FATE_NO_CODE,	  /* the function is there, without this part */
	FATE_MATCHED,
	FATE_EXACT,
	FATES,
};

/* An instruction of the old build. Any of its addresses in the new one may be OUTSIDE. */
struct place {
	uint64_t old, new;
	uint64_t arrival;		 /* where a branch from another function to it now leads */
	uint64_t old_target, new_target; /* if it is a direct branch */
	uint8_t fate;			 /* enum fate */
	/* Its function has the same instructions and branches, if not the same operands. */
	bool is_intact;
	bool does_the_same;	 /* the same operation, and for a call the same callee */
	bool follows_other_call; /* the call before it goes to another function now */
	bool is_replayed;	 /* as a branch, it is in `changed` */
};

/* It starts zeroed. */
struct code_map {
	ARRAY(struct place) places; /* in the order of `old` */
	struct activity changed;    /* in the functions that are not intact, at new addresses */
	bool is_identity;	    /* the two builds have the same code */
};

/* Maps every address of code in the profile's records and stacks. */
void code_map_init(struct code_map *map, const struct resolved_profile *old, struct binary *new);
void code_map_release(struct code_map *map);

/* The start of the old instruction that a frame of a call stack lies in, or OUTSIDE. */
uint64_t code_map_instruction_of(const struct resolved_profile *old, struct stack_frame frame);
/* `vaddr` is one that was mapped. For OUTSIDE, all addresses of the place are OUTSIDE too. */
const struct place *code_map_at(const struct code_map *map, uint64_t vaddr);
