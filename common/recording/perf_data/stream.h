/* The records of one perf.data file or pipe, as they were written, in blocks of whole records. */
#pragma once

#include <stdio.h>

#include "base/io/input.h"

#define PERF_SCRIPT_ADVICE                                                    \
	"perf script -G -F pid,tid,time,event,ip,brstack --show-mmap-events " \
	"--show-task-events"

/* Where records lie. */
struct perf_extent {
	struct input *pipe; /* or NULL, for `fd` */
	int fd;
	const char *name;
	uint64_t start, end; /* `end` is UINT64_MAX where the records go on to the end */
	uint64_t file_size;  /* as it was opened; 0 if that is unknown */
	bool unfinished;     /* the recorder was killed, so rubbish may follow the records */
};

/* A stretch of a hardware trace, which follows its AUXTRACE record. */
struct aux_chunk {
	const struct perf_extent *extent;
	uint64_t offset, size;
	uint64_t position; /* in all that its buffer has held */
	uint32_t buffer;
	int32_t tid, cpu;
};

struct perf_stream {
	struct perf_extent extent;
	uint64_t offset; /* of the first byte that no block has had */
	bool at_end, was_cut;
	struct buffer carry; /* the start of a record that the last read split */
	/* The last block stands in the file at `block_offset`, unless it was compressed. */
	uint64_t block_offset;
	bool block_was_compressed;
	struct aux_chunk
		chunk; /* that followed the last block, if its size is not 0; with no extent */

	struct ZSTD_DCtx_s *zstd;
	struct buffer packed;	 /* a block with compressed records in it */
	struct span packed_left; /* its records that are not yet begun */
	struct span payload;	 /* what is left of the one that is */
	bool zstd_has_more;
	struct buffer unpacked; /* the start of a record that two payloads share */
};

/* Fills `block` afresh with about batch_size() bytes. False at the end. */
bool perf_stream_read(struct perf_stream *stream, struct buffer *block);
/* The same, but leaves compressed records as they are. */
bool perf_stream_read_packed(struct perf_stream *stream, struct buffer *block);
/* Keeps `was_cut`. */
void perf_stream_release(struct perf_stream *stream);

/* Adds up to `size` bytes from `offset` to `bytes`, and returns how many the file had. */
size_t perf_extent_read(const struct perf_extent *extent, uint64_t offset, size_t size,
			struct buffer *bytes);
/* Saves `start` and the rest of the pipe in the file that it returns, which the extent then is. */
FILE *perf_extent_spool(struct perf_extent *extent, struct span start);
/* For a second recording that starts at `offset`, as after cat. */
noreturn void perf_extent_refuse_joined(const struct perf_extent *extent, uint64_t offset);
