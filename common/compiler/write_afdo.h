/* The file that gcc -fauto-profile reads: version 2, which came with GCC 12. */
#pragma once

#include <stdio.h>

#include "compiler/samples.h"

/* The tree is a nested one, in GCC's dialect. */
void write_afdo(FILE *out, const struct sample_tree *tree);
