/* Files that appear whole or not at all. */
#pragma once

#include <stdio.h>

#include "base/buffer.h"

/*
 * NULL and "-" mean stdout. A regular file is written under a temporary name until it is closed.
 * Open and close outputs while no other thread is writing one.
 */
FILE *output_open(const char *path);
/* What fileno() would give. */
int output_descriptor(FILE *out);
/* These die if any write failed. */
void output_flush(FILE *out);
void output_close(FILE *out);
/* How much text is worth a write. */
#define OUTPUT_DRAIN_SIZE (256 << 10)
/* Writes out and empties `text`, or dies. */
void output_drain(FILE *out, struct buffer *text);
void output_drain_and_release(FILE *out, struct buffer *text);

/* Calls `format` for each index below `count`, on all threads, and writes the texts in order. */
void output_each(FILE *out, size_t count,
		 void (*format)(struct buffer *text, size_t index, const void *context),
		 const void *context);

/* A nameless file in $TMPDIR, open for writing and reading. */
FILE *scratch_open(void);
