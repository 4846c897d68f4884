/* The "#pa/1" and "#end" lines, which show that a stream of ours is whole. */
#pragma once

#include "base/span.h"

struct markers {
	uint64_t starts, ends;
};

/* Notes a line that starts with #. Returns true for "#pa/1". Dies on a later version. */
bool markers_note(struct markers *markers, struct span line);
/* Dies if a writer did not finish. */
void markers_check(const struct markers *markers, const char *input_name);
