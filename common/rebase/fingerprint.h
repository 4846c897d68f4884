/* The features of a whole function, to tell quickly how much another is like it. */
#pragma once

#include "rebase/features.h"

/* Replaces `print` with the features, in order, each with its weight as its item. */
void fingerprint_take(feature_list *print, const struct xrefs *xrefs, size_t function);
/* From 0 for nothing in common to 1 for the same code. */
double fingerprint_likeness(const feature_list *one, const feature_list *other);

enum {
	SKETCH_SIZE = 12
};

/*
 * The telling features that have the lowest hashes. That is a fair sample, so functions that are
 * much alike share some of it. Returns how many there are.
 */
size_t fingerprint_sketch(const feature_list *print, uint64_t sketch[SKETCH_SIZE]);
