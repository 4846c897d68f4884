/*
 * Virtual unwinding, as in llvm-profgen's VirtualUnwinder. A sample's call chain holds at its
 * newest branch; undoing its calls and returns one by one gives the callers of every older range
 * and branch.
 */
#pragma once

#include <pthread.h>

#include "aggregate/fold.h"
#include "sampleprof/program.h"

/* What all threads share. It may not move. */
struct unwinding {
	struct fold fold; /* makes context records of the binary */
	struct program program;
	const struct resolve_settings *settings;
	pthread_mutex_t lock;	  /* over the binary's DWARF and symbols, and what follows */
	struct profile elsewhere; /* ip records, to explain why no sample is in the binary */
	double seconds; /* of the fold's CPU time that went into unwinding, for --timings */
};

/* Dies if the binary has neither DWARF nor symbols. */
void unwinding_init(struct unwinding *unwinding, struct binary *binary,
		    const struct resolve_settings *settings);
void unwinding_release(struct unwinding *unwinding);
