#include "recording/perf_data/index.h"

#include "base/io/output.h"
#include "base/sort.h"

static bool has_round_marker(struct span records)
{
	struct perf_record record;

	while (perf_record_take(&records, &record))
		if (record.type == PERF_FINISHED_ROUND)
			return true;
	return false;
}

bool perf_index_probe(struct perf_index *index, const struct perf_extent *extent, uint64_t reach)
{
	struct perf_stream *stream = &index->stream;
	bool found = false;

	stream->extent = *extent;
	while (!found && stream->offset < reach && perf_stream_read_packed(stream, &index->bytes))
		found = has_round_marker(buffer_span(&index->bytes));
	perf_stream_release(stream);
	return found;
}

/* UINT64_MAX if no record matters. */
static uint64_t earliest_time(struct span records, struct perf_events *events)
{
	uint64_t earliest = UINT64_MAX;
	struct perf_record record;

	while (perf_record_take(&records, &record)) {
		uint64_t time = record.type == PERF_BUILD_ID ? 0 : UINT64_MAX;

		if (record.type < PERF_ATTR)
			time = perf_events_time(events, perf_events_find(events, &record), &record);
		else
			perf_events_learn(events, &record);
		earliest = MIN(earliest, time);
	}
	return earliest;
}

static void save_unpacked(struct perf_index *index, struct indexed_block *block)
{
	struct perf_extent *saved = &index->unpacked_extent;

	if (!index->unpacked) {
		index->unpacked = scratch_open();
		*saved = (struct perf_extent){
			.pipe = NULL, .fd = fileno(index->unpacked), .name = "a temporary file"};
	}
	block->extent = saved;
	block->offset = saved->end;
	saved->end += block->size;
	output_drain(index->unpacked, &index->bytes);
}

static void index_extent(struct perf_index *index, const struct perf_extent *extent,
			 struct perf_events *events)
{
	struct perf_stream *stream = &index->stream;

	stream->extent = *extent;
	while (perf_stream_read(stream, &index->bytes)) {
		struct indexed_block block = {
			.first = {earliest_time(buffer_span(&index->bytes), events),
				  index->first_number + index->blocks.count},
			.extent = extent,
			.offset = stream->block_offset,
			.size = index->bytes.count,
		};

		if (stream->block_was_compressed)
			save_unpacked(index, &block);
		*ARRAY_PUSH(index->blocks) = block;
		stream->chunk.extent = extent;
		if (stream->chunk.size && span_empty(stream->packed_left) && !stream->zstd_has_more)
			*ARRAY_PUSH(index->chunks) = stream->chunk;
	}
	perf_stream_release(stream);
}

void perf_index_build(struct perf_index *index, const struct perf_extent *extents, size_t count,
		      struct perf_events *events)
{
	for (size_t i = 0; i < count; i++)
		index_extent(index, &extents[i], events);
	if (index->unpacked && fflush(index->unpacked))
		die_system("cannot write a temporary file: %m");
	ARRAY_SORT_BY(index->blocks, first.time);
}

void perf_index_read(const struct indexed_block *block, struct buffer *bytes)
{
	bytes->count = 0;
	if (perf_extent_read(block->extent, block->offset, block->size, bytes) < block->size)
		die("%s: shrank while it was being read", block->extent->name);
}

void perf_index_release(struct perf_index *index)
{
	if (index->unpacked)
		fclose(index->unpacked);
	ARRAY_RELEASE(index->blocks);
	ARRAY_RELEASE(index->chunks);
	perf_stream_release(&index->stream);
	buffer_release(&index->bytes);
}
