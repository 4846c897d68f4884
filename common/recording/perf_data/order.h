/*
 * Puts records in time order. perf empties each CPU's buffer in turn and then writes a round
 * marker, so a mapping can stand after the samples that need it, but by less than two rounds.
 */
#pragma once

#include "base/heap.h"
#include "recording/perf_data/index.h"

/* It starts zeroed. */
struct perf_order {
	struct perf_events *events;
	struct perf_stream stream; /* the blocks come from here, */
	struct perf_index index;   /* or from here */
	bool is_indexed, at_end;
	uint64_t blocks_read;
	struct perf_extent rest; /* what is indexed, if the stream was given up */
	FILE *spool;		 /* for that, if it was a pipe */

	struct heap heap; /* of held blocks, by the moment of each one's next record */
	ARRAY(struct held_block *) spare;
	uint64_t held_bytes, window;
	struct perf_moment safe; /* nothing that is still unread belongs before it */
	uint64_t newest, newest_at_marker, last_given;
	uint64_t late; /* records that came after later ones had been given out */
};

void perf_order_start(struct perf_order *order, const struct perf_extent *extents, size_t count,
		      struct perf_events *events);
/* Fills the empty buffer with the next records, samples stamped. False at the end. */
bool perf_order_next(struct perf_order *order, struct buffer *records);
void perf_order_release(struct perf_order *order);
