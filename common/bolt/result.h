/* A profile once it is worked out for one binary, and the formats in which it can be written. */
#pragma once

#include <stdio.h>

#include "bolt/samples.h"

/* Each format fills in only what it writes. It starts zeroed. */
struct result {
	struct functions functions;
	struct code code;
	struct objects objects;
	struct traces traces;
	edge_list edges, samples, loads;
	const struct counters *events; /* of the plain samples, if those were chosen; else NULL */
};

/* BOLT's own profile: `edges` or `samples`, and `loads`. */
void fdata_write(FILE *out, const struct result *result);
/* For perf2bolt --pa of BOLT 22: summed `traces`, or `samples` as addresses. */
void preagg_write(FILE *out, const struct result *result);
/* The same `traces` for BOLT 16 to 21. */
void preagg_legacy_write(FILE *out, const struct result *result);

/* Leaves only the calls, each from the start of its function, in `edges`. */
void callgraph_keep_calls(struct result *result);
/* For lld's --call-graph-ordering-file. */
void callgraph_write(FILE *out, const struct result *result);
