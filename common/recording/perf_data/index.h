/*
 * For files without round markers: a first pass notes the earliest time in each block. Blocks are
 * then read in that order, so only those that overlap in time are ever in memory together.
 */
#pragma once

#include <stdio.h>

#include "recording/perf_data/events.h"
#include "recording/perf_data/stream.h"

/* A record's place in the order: equal times keep the order of the file. */
struct perf_moment {
	uint64_t time, block;
};

static inline bool moment_before(struct perf_moment a, struct perf_moment b)
{
	return a.time != b.time ? a.time < b.time : a.block < b.block;
}

struct indexed_block {
	struct perf_moment first;
	const struct perf_extent *extent;
	uint64_t offset, size;
};

/* It starts zeroed. */
struct perf_index {
	uint64_t first_number; /* of its blocks, if others were read before them */
	ARRAY(struct indexed_block) blocks;
	ARRAY(struct aux_chunk) chunks;
	struct perf_stream stream;
	struct buffer bytes;
	FILE *unpacked; /* compressed blocks cannot be read out of turn, so they wait here */
	struct perf_extent unpacked_extent;
};

/* Whether a round marker comes within the first `reach` bytes of a file. */
bool perf_index_probe(struct perf_index *index, const struct perf_extent *extent, uint64_t reach);
/* Also shows perf's own records to `events`. */
void perf_index_build(struct perf_index *index, const struct perf_extent *extents, size_t count,
		      struct perf_events *events);
void perf_index_read(const struct indexed_block *block, struct buffer *bytes);
void perf_index_release(struct perf_index *index);
