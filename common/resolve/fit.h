/* The check that a profile is of this very code, which a build id cannot make. */
#pragma once

#include "resolve/resolved_profile.h"

enum {
	PERCENT_WORTH_A_WARNING = 5
};

static inline double fit_percent(const struct fit *fit)
{
	return fit->checked ? (double)fit->misplaced * 100 / (double)fit->checked : 0;
}

/*
 * Fills in `fits`, for the type of record that the settings choose or else for all. Where too much
 * is misplaced it dies if `is_fatal`, and else warns. Code that cannot be decoded is not checked.
 */
void fit_check(struct resolved_profile *resolved, const struct resolve_settings *settings,
	       bool is_fatal);
