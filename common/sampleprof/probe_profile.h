/* Sample profiles whose locations are pseudo probes, as in generateProbeBasedProfile(). */
#pragma once

#include "binary/probes.h"
#include "sampleprof/calls.h"
#include "sampleprof/program.h"

/* The probes of the touched functions. It starts zeroed. */
struct probe_index {
	struct probe_table table;
	ARRAY(struct inline_instance) instances; /* by body */
	ARRAY(struct probe) by_address;		 /* at one address, in the order of the file */
};

void probe_index_build(struct probe_index *index, struct program *program);
void probe_index_release(struct probe_index *index);

/* Makes each plain sample count for the block that it fell in, by stretching it back to a probe. */
void probe_index_stretch(const struct probe_index *index, const struct program *program,
			 pair_list *samples);

void probe_profile_flat(struct sample_tree *tree, const struct program *program,
			const struct probe_index *index, const struct sample_counter *counter);
void probe_profile_contexts(struct context_finder *finder, const struct program *program,
			    const struct probe_index *index, const struct counts *counts,
			    bool infers_tail_calls);

/* A counter's callers as addresses, shortened as they are before their probes are looked up. */
void probe_callers(call_list *addresses, const struct sample_counter *counter, uint64_t max_depth);
