/* From a profile and a binary to one of the post-link formats, or to a refusal with its cause. */
#pragma once

#include "bolt/result.h"

enum emit_format {
	EMIT_FDATA,
	EMIT_PREAGG,
	EMIT_PREAGG_LEGACY,
	EMIT_CALLGRAPH,
};

/* BOLT takes branches or plain samples, never both. */
enum emit_records {
	EMIT_TRACES,
	EMIT_IPS,
	EMIT_EITHER, /* whichever the profile has */
};

struct emit_settings {
	enum emit_format format;
	enum emit_records records;
	bool impute, allow_stripped;
};

/* The steps, in order, on a zeroed `result`. The first needs no profile, so it can start early. */
void emit_study_binary(struct result *result, const struct emit_settings *settings,
		       const struct elf_file *file);
void emit_place_profile(struct result *result, const struct emit_settings *settings,
			const struct profile *profile, const struct target *target);
void emit_write(FILE *out, const struct result *result, const struct emit_settings *settings);
/* Leaves `result` zeroed, however far the steps got. */
void emit_release(struct result *result);
