/* From a resolved profile to a compiler's profile. */
#pragma once

#include "sampleprof/gcc/records.h"
#include "sampleprof/line_contexts.h"
#include "sampleprof/line_profile.h"
#include "sampleprof/probe_profile.h"

/* Counters are ranges and branches by address. A tree has them by function and line. */
enum sample_product {
	LLVM_TREE,
	LLVM_COUNTERS,
	GCC_TREE,
	GCC_COUNTERS,
};

struct generate_settings {
	enum sample_product product;
	enum gcov_version gcov_version;
	bool ignore_probes;
	bool flow_sensitive; /* although the binary does not say so */
	/* These matter to context records alone. */
	bool flat, raw_contexts, no_preinliner, merge_cold, no_tail_calls;
	uint64_t max_depth;
};

static inline bool generate_reshapes(const struct generate_settings *settings)
{
	return settings->raw_contexts || settings->no_preinliner || settings->merge_cold;
}

/* It starts zeroed but for its settings. */
struct generator {
	struct generate_settings settings;
	struct program program;
	struct counts counts;
	struct source_map source;
	struct probe_index probes;
	struct context_finder finder;
	struct context_pieces pieces;
	struct sample_tree tree, sizes;
	enum gcov_version gcov_version;
};

/* What can be done before the profile is there. */
void generator_study(struct generator *generator, struct binary *binary);
/* Works the profile out. Dies with the cause if it would be empty. */
void generator_count(struct generator *generator, const struct resolved_profile *resolved,
		     unsigned usable, enum record_type wanted);

/* Leaves it ready for another binary, even after a step died. */
void generator_release(struct generator *generator);

static inline bool generator_uses_probes(const struct generator *generator)
{
	return generator->program.dialect == DIALECT_PROBES;
}

static inline bool generator_nests(const struct generator *generator)
{
	return !generator->counts.has_contexts || !generator->settings.raw_contexts;
}

static inline bool generator_preinlines(const struct generator *generator)
{
	return generator->counts.has_contexts && !generator->settings.no_preinliner;
}
