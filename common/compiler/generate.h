/* From counted records and a binary to a compiler's profile. */
#pragma once

#include <stdio.h>

#include "compiler/line_profile.h"
#include "compiler/probe_profile.h"

enum profile_format {
	FORMAT_LLVM,
	FORMAT_COUNTERS,
	FORMAT_AUTOFDO,
	FORMAT_AFDO,
};

struct generate_settings {
	enum profile_format format;
	enum record_type records; /* RECORD_TYPES for the richest there are */
	bool ignore_probes;
	/* These matter to context records alone. */
	bool flat, raw_contexts, no_preinliner, merge_cold;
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
	struct line_contexts contexts;
	struct sample_tree tree, sizes;
};

/* What can be done before the profile is there. */
void generator_study(struct generator *generator, const struct elf_file *file);
/* Works the profile out. Dies with the cause if it would be empty. */
void generator_count(struct generator *generator, const struct profile *profile,
		     const struct target *target);
void generator_write(const struct generator *generator, FILE *out);
/* Leaves it ready for another binary, even after a step died. */
void generator_release(struct generator *generator);
