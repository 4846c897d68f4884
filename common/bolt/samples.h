/* Plain samples and memory loads, placed in one binary. Both are kept as edges. */
#pragma once

#include "bolt/edges.h"
#include "bolt/objects.h"

/* Appends an edge from each sample's link-time address. */
void samples_collect(edge_list *samples, const struct profile *profile,
		     const struct target *target);
/*
 * Checks sorted samples of a binary that BOLT has rewritten: they are misplaced in the middle of an
 * instruction and in code that never runs.
 */
struct misfit samples_check(const edge_list *samples, const struct code *code);
/* Turns the addresses into places, and drops those in no function. */
void samples_place(edge_list *samples, const struct code *code);
/* Appends an edge from each load's place to a place in an object, unless it reads none. */
void loads_collect(edge_list *loads, const struct profile *profile, const struct target *target,
		   const struct objects *objects);

/* The name of one of the events that fed the samples, as perf prints it and BOLT repeats it. */
void samples_put_event(struct buffer *out, const struct counters *events, uint32_t number);
