/* Writes counted records as pa(5) gives them. */
#pragma once

#include <stdio.h>

#include "base/buffer.h"
#include "model/profile.h"

/* Flushes "#pa/1". Call it before reading, so that the next tool can tell if this one dies. */
void profile_write_start(FILE *out);
/* All the lines of a canonical profile, then "#end". */
void profile_write(FILE *out, const struct profile *profile);

/* The parts of profile_write(), for tools that annotate or stream the records. */
void profile_write_head(FILE *out, const struct profile *profile); /* module, event and tally */
/* One line each, without its newline. */
void module_format(struct buffer *text, const struct module *module);
void record_format(struct buffer *text, const struct profile *profile, const struct record *record);
void profile_write_end(FILE *out);
