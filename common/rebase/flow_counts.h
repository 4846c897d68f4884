/* How often each node and edge of a flow graph ran: from branches and ranges, and back. */
#pragma once

#include "binary/flow_graph.h"
#include "resolve/pairs.h"

/* Samples begin and end anywhere, so a node may count more than its edges in, or its edges out. */
struct flow_counts {
	const struct flow_graph *graph;
	uint64_t *nodes, *edges;
	uint64_t *mispredicts; /* by edge */
};

/* A profile's traces, taken apart. */
struct activity {
	pair_list branches, ranges;
	pair_list returns; /* ranges that begin where a call came back, if told from the others */
};

void flow_counts_init(struct flow_counts *counts, const struct flow_graph *graph);
void flow_counts_release(struct flow_counts *counts);

uint64_t flow_counts_in(const struct flow_counts *counts, uint32_t node);
uint64_t flow_counts_out(const struct flow_counts *counts, uint32_t node);
/* Raises each node to what its edges count, and leads all that does not branch on to the next. */
void flow_counts_settle(struct flow_counts *counts);

/* Counts what falls within the graph. The lists are summed. */
void flow_counts_measure(struct flow_counts *counts, const struct activity *activity);
/* Appends what gives these counts, but for returns and indirect branches to other functions. */
void flow_counts_replay(const struct flow_counts *counts, struct activity *activity);

void activity_release(struct activity *activity);
