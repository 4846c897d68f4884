/*
 * BOLT's own profile. Its names are kept as they are written.
 *
 *	boltedcollection		the binary had been rewritten
 *	1 main 2 1 main 9 1 5		two locations, mispredicts, count
 *	0 [unknown] 0 1 main e 0 4	from outside
 *	4 main 0 4 table 8 3		an instruction, the data that it read, count
 *
 *	no_lbr cycles:u:		plain samples follow; no_brstack says the same
 *	1 main 2 7
 */
#pragma once

#include "base/io/input.h"
#include "base/names.h"
#include "profile/record_table.h"

/*
 * Branch, sample and memory lines are trace, ip and load records, whose "modules" are numbers in
 * `symbols`. A sample's `to_module` repeats its `from_module`. It starts zeroed.
 */
struct fdata {
	bool has_samples; /* no_lbr */
	bool is_bolted;	  /* boltedcollection */
	struct names events;
	struct names symbols; /* each with its kind: "1 main" */
	struct record_table lines;
};

/* Reads all of `in` into an empty profile. Dies on a line that is wrong, or a sum too large. */
void fdata_read(struct input *in, struct fdata *fdata);
/* The number of a symbol, which is added if it is new. */
uint32_t fdata_add_symbol(struct fdata *fdata, struct span symbol);
void fdata_release(struct fdata *fdata);

/* Moves the lines of `part`, with their counts times `weight`. The headers must agree. */
void fdata_absorb(struct fdata *sum, struct fdata *part, uint64_t weight);
/* Puts the lines in the order of their names and offsets, memory lines last. */
void fdata_canonicalize(struct fdata *fdata);
void fdata_write(FILE *out, const struct fdata *fdata);
/* Its two parts. The second is a record_formatter. */
void fdata_write_headers(FILE *out, const struct fdata *fdata);
void fdata_format_line(struct buffer *text, const struct record *line, const void *fdata);
