/* The builds of a program that a profile was recorded on. */
#pragma once

#include "rebase/code_map.h"

struct old_build {
	struct binary binary;
	struct resolved_profile resolved;
	uint64_t fates[FATES]; /* the counts that met each, once it is carried */
};

typedef ARRAY(struct old_build *) old_builds;

/* Opens a build that the user has named. */
void old_builds_open(old_builds *olds, struct binary_paths paths, const struct binary *new,
		     const struct resolve_settings *settings);
/* Resolves the profile on each of those, or dies with the cause. */
void old_builds_resolve(old_builds *olds, const struct profile *profile,
			const struct resolve_settings *settings);
/* Instead of those two: finds all by their build ids. None, if the profile is of `new` alone. */
void old_builds_find(old_builds *olds, const struct profile *profile, const struct binary *new,
		     const struct resolve_settings *settings);
void old_builds_release(old_builds *olds);
