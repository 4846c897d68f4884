/*
 * A format that holds a recording. Threads take turns to fetch a batch of bytes, parse them side
 * by side, and take turns again to review the events. Any step may die.
 */
#pragma once

#include "base/io/input.h"
#include "recording/event.h"

struct event_source {
	/* In order: fills the empty batch with about batch_size() bytes. False at the end. */
	bool (*fetch)(struct event_source *source, struct batch *batch);
	/* On any thread: turns the bytes into events. May be NULL. */
	void (*parse)(const struct event_source *source, struct batch *batch);
	/* In order: whatever needs the batches before. May be NULL. */
	void (*review)(struct event_source *source, struct batch *batch);
	/* After the last batch: warns or dies, and adds closing tallies to an empty batch. */
	void (*finish)(struct event_source *source, struct batch *batch);
	/* Frees what the source holds. May be NULL. */
	void (*release)(struct event_source *source);
	size_t scratch_size;
};

struct source_settings {
	const char *fields; /* the columns of perf's text, or NULL to work them out */
	bool strict;	    /* what would be skipped or guessed with a warning is an error */
};

/* Whether so many of an input's lines or records are broken that the rest cannot be trusted. */
static inline bool too_many_are_broken(uint64_t broken, uint64_t all)
{
	return broken > 10 && broken > all / 100;
}

/* 256 KiB, or $PA_BATCH_SIZE, with which tests move the boundaries. */
size_t batch_size(void);
