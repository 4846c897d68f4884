/* What perf script prints around a sample that no fold uses, and that must not be taken for one. */
#pragma once

#include "base/span.h"

/* Whether a word opens one of the labelled columns that follow the ip, as "insn:" does. */
bool aside_is_label(struct span word);
/* Where the first such column starts, or the end of the text. */
const char *aside_find_label(struct span text);

/* "|12       total += n;", from the srccode column. */
bool aside_is_source_code(struct span line);

/*
 * After a call chain or a source line, a sample's remaining columns are on a line of their own.
 * These two take such a line, and leave in `stack` its branch stack, which may be empty.
 */
/* "  app.c:12 insn: 48 89 e5" */
bool aside_take_source_line(struct span line, struct span *stack);
/* " ilen: 3 insn: 48 89 e5". A lone number is rather a pid if the `next` line is a frame. */
bool aside_take_chain_end(struct span line, struct span next, struct span *stack);
