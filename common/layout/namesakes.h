/*
 * clang finds a function's clusters by its name, so it would give them to every static function of
 * that name too, unless they say which source file they are for.
 */
#pragma once

#include "layout/layout.h"

/* Sets the clusters' units where needed, and with a warning drops those for which that fails. */
void namesakes_tell_apart(struct layout *layout);
