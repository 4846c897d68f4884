/* BOLT's own profile, read to be added up. Its names are kept as they are written. */
#pragma once

#include "base/input.h"
#include "base/names.h"
#include "model/ledger.h"

/*
 * Branch, sample and memory lines are trace, ip and load records, whose "modules" are numbers in
 * `symbols`. A sample's `to_module` repeats its `from_module`. It starts zeroed.
 */
struct fdata {
	bool has_samples; /* no_lbr */
	bool is_bolted;	  /* boltedcollection */
	struct names events;
	struct names symbols; /* each with its kind: "1 main" */
	struct ledger lines;
};

/* Reads all of `in` into an empty profile. Dies on a line that is wrong, or a sum too large. */
void fdata_read(struct input *in, struct fdata *fdata);
/* The number of a symbol, which is added if it is new. */
uint32_t fdata_add_symbol(struct fdata *fdata, struct span symbol);
void fdata_release(struct fdata *fdata);
