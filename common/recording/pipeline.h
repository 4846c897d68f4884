/*
 * Runs a source's batches through a tool's stages on several threads. A batch stays with the
 * thread that read it, and so in that core's cache, and threads take turns at the ordered steps.
 */
#pragma once

#include "recording/source.h"

/* Reading is serial, and this many threads keep up with it. */
enum {
	PIPELINE_WIDTH = 8
};

/* Each step may be NULL. `thread` is below PIPELINE_WIDTH. */
struct stages {
	void *context;
	void (*sift)(struct batch *batch, bool is_first); /* in order, before the rest */
	void (*follow)(void *context, struct batch *batch, unsigned thread);  /* in order */
	void (*work)(void *context, struct batch *batch, unsigned thread);    /* side by side */
	void (*deliver)(void *context, struct batch *batch, unsigned thread); /* in order */
	bool wants_data; /* samples that are repeated only for their data addresses */
};

/* Reads all of the source and releases it. Dies with the failure that comes first in the input. */
void pipeline_run(struct event_source *source, const struct stages *stages, uint64_t size_hint);
