/* Sums of fdata profiles, and their canonical text. */
#pragma once

#include <stdio.h>

#include "read/fdata.h"

/* Moves the lines of `part`, with their counts times `weight`. The headers must agree. */
void fdata_absorb(struct fdata *sum, struct fdata *part, uint64_t weight);
/* Puts the lines in the order of their names and offsets, memory lines last. */
void fdata_canonicalize(struct fdata *fdata);
void fdata_write_sum(FILE *out, const struct fdata *fdata);

/* `events` is NULL for branches; for plain samples it has their names, each after a space. */
void fdata_write_headers(FILE *out, const char *events, bool is_bolted);
