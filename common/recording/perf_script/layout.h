/* Settles which columns a stream of perf script's text has. */
#pragma once

#include "base/io/input.h"

/*
 * Looks ahead at the first samples, and sets `looked` to the bytes that it saw. Returns false if
 * they hold no sample. Dies, with the perf command that would work, on a form that cannot.
 */
bool script_layout_settle(struct input *in, const char *fields, bool strict, unsigned *layout,
			  size_t *looked);

/* Whether a line is a whole sample under some layout, and not just a stray. */
bool script_layout_exists_for(struct span line, struct span next);

/* From a list as perf script -F takes it. Returns the name that is unknown or no use, or NULL. */
const char *script_layout_from_fields(const char *fields, unsigned *layout);
