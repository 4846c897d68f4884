/* Counted records, as pa(5) gives them. */
#pragma once

#include <stdio.h>

#include "base/io/input.h"
#include "profile/profile.h"

/* Adds every line of `in` to the profile. Dies on the first that is wrong. */
void counted_read(struct input *in, struct profile *profile);

/* Flushes "#pa/1". Call it before reading, so that the next tool can tell if this one dies. */
void profile_write_start(FILE *out);
/* All the lines of a canonical profile, then "#end". */
void profile_write(FILE *out, const struct profile *profile);

/* The parts of profile_write(), for tools that annotate or stream the records. */
void profile_write_head(FILE *out, const struct profile *profile); /* all but the records */
/* One line, without its newline. */
void record_format(struct buffer *text, const struct profile *profile, const struct record *record);
void profile_write_end(FILE *out);

/* The "#pa/1" and "#end" lines that have been read, which show whether a file of ours is whole. */
struct markers {
	uint64_t starts, ends;
};

/* Notes a line that starts with #. Returns true for "#pa/1". Dies on a later version. */
bool markers_note(struct markers *markers, struct span line);
/* Dies if a writer did not finish. */
void markers_check(const struct markers *markers, const char *input_name);
