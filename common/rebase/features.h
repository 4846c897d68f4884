/* What makes a piece of code recognizable in another build, wherever it lies there. */
#pragma once

#include "binary/flow_graph.h"

/* A feature is a hash, with its kind in the low bits. */
enum feature_kind {
	FEATURE_REGISTERS,
	FEATURE_COPY, /* the opcode of a mere copy */
	FEATURE_OPCODE,
	FEATURE_CONSTANT,
	FEATURE_REFERENCE,
	FEATURE_SEQUENCE, /* of a whole node */
	FEATURE_KINDS,
	FEATURE_KIND_MASK = 7,
};

typedef ARRAY(struct sort_key) feature_list; /* features, each with the caller's `item` */

static inline enum feature_kind feature_kind(uint64_t feature)
{
	return feature & FEATURE_KIND_MASK;
}

/* Appends those of a node. One that only pads or jumps has none. */
void features_add(feature_list *features, const struct flow_graph *graph, uint32_t node,
		  uint64_t item);

/* A hash of a function's name, without what compilers change from build to build. */
uint64_t lasting_name(const char *name);
/* A hash of the function, variable or string that an instruction names; 0 for none. */
uint64_t step_reference(const struct flow_graph *graph, const struct step *step);
/* Whether it does more than pad the code or join its pieces. */
bool step_does_work(const struct flow_graph *graph, const struct step *step);
