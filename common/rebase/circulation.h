/*
 * Minimum-cost flow, put as a question of trust: given an estimate of the flow on each arc and the
 * price of departing from it, what is the cheapest flow in which all that enters a vertex leaves
 * it?
 */
#pragma once

#include <stdint.h>

#include "base/memory.h"

/* The one vertex where flow may begin and end. */
#define HUB 0

struct arc {
	uint32_t from, to;
	uint64_t estimate;
	uint32_t price_up, price_down; /* for each unit more, and less */
	uint64_t flow;		       /* the answer */
};

typedef ARRAY(struct arc) arc_list;

/* The time is bounded: in a network that would take too long, some vertices stay out of balance. */
void circulation_solve(arc_list *arcs, uint32_t vertex_count);
