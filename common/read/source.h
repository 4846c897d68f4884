/*
 * A format that holds a recording. Threads take turns to fetch a batch of bytes, parse them side
 * by side, and take turns again to review the events. Any step may die.
 */
#pragma once

#include "base/input.h"
#include "model/event.h"

struct source {
	/* In order: fills the empty batch with about batch_size() bytes. False at the end. */
	bool (*fetch)(struct source *source, struct batch *batch);
	/* On any thread, while other batches are fetched: turns the bytes into events. */
	void (*parse)(const struct source *source, struct batch *batch);
	/* In order: whatever needs the batches before. May be NULL. */
	void (*review)(struct source *source, struct batch *batch);
	/* After the last batch: warns or dies, and adds closing tallies to an empty batch. */
	void (*finish)(struct source *source, struct batch *batch);
	/* Frees the source. */
	void (*release)(struct source *source);
	size_t scratch_size;
};

/* --strict: what would be skipped or guessed with a warning is an error. */
extern bool strict;

/* 256 KiB, or $PA_BATCH_SIZE, with which tests move the boundaries. */
size_t batch_size(void);
