/*
 * A tail call leaves no frame, so a context can skip the functions that made one. As llvm-profgen's
 * MissingFrameInferrer, this puts them back where the sampled jumps offer exactly one way.
 */
#pragma once

#include "sampleprof/calls.h"
#include "sampleprof/program.h"

/* It starts zeroed. */
struct tail_calls {
	const struct program *program;
	pair_list calls, jumps;	  /* from an address to the number of a function */
	pair_list jumps_by_owner; /* from the number of a function to an index in `jumps` */
	struct map jumped_to;	  /* numbers of functions */
	struct map routes;	  /* what is known of the ways between two functions */
};

void tail_calls_init(struct tail_calls *graph, const struct program *program,
		     const struct counts *counts);
void tail_calls_release(struct tail_calls *graph);

/* Sets `whole` to the addresses in `callers` with the jumps between them, and on to `leaf`. */
void tail_calls_restore(struct tail_calls *graph, call_list *whole, const call_list *callers,
			uint64_t leaf);
