/* LLVM's text sample profile. */
#pragma once

#include <stdio.h>

#include "base/buffer.h"
#include "compiler/samples.h"

/* Unless `nested`, each node is a record of its own, headed by its context in brackets. */
void write_llvm(FILE *out, const struct sample_tree *tree, bool nested, bool with_checksums);

/* "main:3 @ leaf:2.1 @ square"; nothing for the root. */
void put_context(struct buffer *text, const struct samples *node);

/* In the order in which they are written. The caller releases the lists. */
samples_list samples_in_order(const struct sample_tree *tree, bool nested);
samples_list children_in_order(const struct samples *node);
call_target_list targets_in_order(const struct sample_line *line);
