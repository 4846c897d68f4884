/* Split functions: foo, foo.cold and foo.cold.1 are one family. */
#pragma once

#include "binary/functions.h"

bool name_is_fragment(const char *name);

/*
 * By function index, a number that the members of a family share, or 0 for a function that is
 * whole. The caller frees the array.
 */
uint32_t *families_find(const struct functions *functions);
