/*
 * Deferred call chains (perf record --call-graph fp,defer): a sample ends its chain with a cookie,
 * and the user's frames follow in a record of their own when the thread next leaves the kernel.
 */
#pragma once

#include "base/buffer.h"
#include "recording/perf_data/events.h"

/* It starts zeroed. */
struct perf_deferred {
	struct buffer waiting; /* samples, oldest first */
	struct buffer joined;
};

/* Takes the samples that must wait out of `records`, and puts in those whose frames have come. */
void perf_deferred_join(struct perf_deferred *deferred, const struct perf_events *events,
			struct buffer *records);
/* Adds the samples whose frames never came. False if there are none. */
bool perf_deferred_flush(struct perf_deferred *deferred, struct buffer *records);
void perf_deferred_release(struct perf_deferred *deferred);
