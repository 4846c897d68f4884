/* pa-buildid's two jobs: attaching build ids to a profile, and cutting it down to one module. */
#pragma once

#include "model/profile.h"

/* Gives modules without an id the one that `listed` has for their path. Leaves it canonical. */
void profile_attach_ids(struct profile *profile, const struct modules *listed);

/*
 * By module number, whether its id starts with the hex digits `prefix`. Dies unless exactly one
 * build with samples does. The caller frees the array.
 */
bool *profile_match_id(const struct profile *profile, const char *prefix);

/* Keeps the records with an end in a module that is `chosen`, and the modules that they name. */
void profile_keep_modules(struct profile *profile, const bool *chosen);
