#include "recording/perf_data/stream.h"

#include <inttypes.h>
#include <unistd.h>
#include <zstd.h>

#include "base/io/output.h"
#include "recording/perf_data/format.h"
#include "recording/source.h"

enum {
	SPOOL_STEP = 1 << 20,
	READ_AFTER_CHUNK = 4096, /* since another may come soon, whose bytes are not wanted yet */
};

size_t perf_extent_read(const struct perf_extent *extent, uint64_t offset, size_t size,
			struct buffer *bytes)
{
	char *to = buffer_reserve(bytes, size);
	size_t done = extent->pipe ? input_read(extent->pipe, to, size) : 0;

	while (!extent->pipe && done < size && offset <= INT64_MAX - size) {
		ssize_t got = pread(extent->fd, to + done, size - done, (off_t)(offset + done));

		if (got < 0)
			die_errno("%s", extent->name);
		if (!got && offset + done < extent->file_size)
			die("%s: shrank while it was being read", extent->name);
		if (!got)
			break;
		done += (size_t)got;
	}
	bytes->count += done;
	return done;
}

FILE *perf_extent_spool(struct perf_extent *extent, struct span start)
{
	FILE *spool = scratch_open();
	struct buffer bytes = {0};

	buffer_put_span(&bytes, start);
	do {
		extent->file_size += bytes.count;
		output_drain(spool, &bytes);
	} while (perf_extent_read(extent, 0, SPOOL_STEP, &bytes));
	buffer_release(&bytes);
	if (fflush(spool))
		die_system("%s: cannot save the input in a temporary file: %m", extent->name);
	extent->pipe = NULL;
	extent->fd = fileno(spool);
	return spool;
}

void perf_extent_refuse_joined(const struct perf_extent *extent, uint64_t offset)
{
	die("%s: another recording starts at byte %" PRIu64
	    "; perf.data files cannot be joined, so name each as an operand",
	    extent->name, offset);
}

/* Adds to `block`, which starts at the stream's offset. */
static bool read_more(struct perf_stream *stream, struct buffer *block, size_t size)
{
	uint64_t from = stream->offset + block->count;

	return perf_extent_read(&stream->extent, from, MIN(size, stream->extent.end - from), block);
}

static bool stop(struct perf_stream *stream, bool was_cut)
{
	stream->at_end = true;
	stream->was_cut |= was_cut;
	return false;
}

/* Tracing data follows its record, outside the record's size. */
static void skip_tracing_data(struct perf_stream *stream, struct span record_body)
{
	uint32_t left = 0;

	BYTES_TAKE(&record_body, &left);
	while (left) {
		if (!stream->carry.count && !read_more(stream, &stream->carry, batch_size())) {
			stop(stream, true);
			return;
		}
		uint32_t skipped = (uint32_t)MIN(left, stream->carry.count);

		stream->carry.count -= skipped;
		memmove(stream->carry.items, stream->carry.items + skipped, stream->carry.count);
		stream->offset += skipped;
		left -= skipped;
	}
}

/* A pipe has been saved by the time that its chunks matter, so it ends at one. */
static void skip_chunk(struct perf_stream *stream, struct span record_body)
{
	const struct perf_extent *extent = &stream->extent;
	uint64_t end = MIN(extent->end, extent->file_size);
	struct {
		uint64_t size, position, reference;
		uint32_t buffer;
		int32_t tid, cpu, spare;
	} head;

	if (extent->pipe || !BYTES_TAKE(&record_body, &head)) {
		stop(stream, true);
		return;
	}
	stream->chunk = (struct aux_chunk){.offset = stream->offset,
					   .size = MIN(head.size, end - MIN(end, stream->offset)),
					   .position = head.position,
					   .buffer = head.buffer,
					   .tid = head.tid,
					   .cpu = head.cpu};
	stream->offset += stream->chunk.size;
	stream->carry.count = 0;
	if (stream->chunk.size < head.size)
		stop(stream, true);
}

/* What follows the first two is no record, and after the third the file may be read another way. */
static bool ends_block(const struct perf_record *record)
{
	return record->type == PERF_TRACING_DATA || record->type == PERF_AUXTRACE ||
	       record->type == PERF_AUXTRACE_INFO;
}

static bool starts_with_bad_size(struct span bytes)
{
	struct perf_record_header header;

	return BYTES_TAKE(&bytes, &header) && header.size < sizeof(header);
}

static bool is_compressed(const struct perf_record *record)
{
	return record->type == PERF_COMPRESSED || record->type == PERF_COMPRESSED2;
}

/* Leaves the whole records in `block` and carries the rest over. False if there are none. */
static bool keep_whole_records(struct perf_stream *stream, struct buffer *block)
{
	struct span rest = buffer_span(block);
	struct perf_record record = {0};

	stream->block_was_compressed = false;
	while (!ends_block(&record) && !span_starts(rest, PERF_MAGIC) &&
	       perf_record_take(&rest, &record))
		stream->block_was_compressed |= is_compressed(&record);
	if (rest.at == block->items)
		return false;
	buffer_set(&stream->carry, rest);
	buffer_commit(block, rest.at);
	stream->block_offset = stream->offset;
	stream->offset += block->count;
	if (record.type == PERF_TRACING_DATA)
		skip_tracing_data(stream, record.body);
	if (record.type == PERF_AUXTRACE)
		skip_chunk(stream, record.body);
	return true;
}

bool perf_stream_read_packed(struct perf_stream *stream, struct buffer *block)
{
	const struct perf_extent *extent = &stream->extent;
	size_t size = stream->chunk.size ? MIN(batch_size(), READ_AFTER_CHUNK) : batch_size();

	stream->chunk.size = 0;
	if (stream->at_end)
		return false;
	stream->offset = MAX(stream->offset, extent->start);
	buffer_set(block, buffer_span(&stream->carry));
	/* Topping up to one size lets blocks swap buffers without ever growing them. */
	read_more(stream, block, size - MIN(size, block->count + 1));
	while (!keep_whole_records(stream, block)) {
		if (span_starts(buffer_span(block), PERF_MAGIC))
			perf_extent_refuse_joined(extent, stream->offset);
		if (starts_with_bad_size(buffer_span(block))) {
			if (extent->unfinished)
				return stop(stream, true);
			die("%s: damaged: the record at byte %" PRIu64 " has an impossible size",
			    extent->name, stream->offset);
		}
		if (!read_more(stream, block, size))
			return stop(stream, block->count || (extent->end != UINT64_MAX &&
							     stream->offset < extent->end));
	}
	return true;
}

/* All the payloads of a file are one zstd stream, which is never ended. */
static void unpack(struct perf_stream *stream, struct buffer *block)
{
	size_t start = block->count, room = batch_size() - start;

	buffer_put_span(block, buffer_span(&stream->unpacked));
	ZSTD_inBuffer in = {stream->payload.at, span_length(stream->payload), 0};
	ZSTD_outBuffer out = {buffer_reserve(block, room), room, 0};
	size_t status = ZSTD_decompressStream(stream->zstd, &out, &in);

	if (ZSTD_isError(status))
		die("%s: damaged: cannot decompress: %s", stream->extent.name,
		    ZSTD_getErrorName(status));
	stream->payload.at += in.pos;
	stream->zstd_has_more = in.pos < in.size || out.pos == out.size;

	struct span rest = {block->items + start, block->items + block->count + out.pos};
	struct perf_record record;

	while (perf_record_take(&rest, &record))
		;
	if (starts_with_bad_size(rest))
		die("%s: damaged: a compressed record has an impossible size", stream->extent.name);
	buffer_set(&stream->unpacked, rest);
	buffer_commit(block, rest.at);
}

static void start_payload(struct perf_stream *stream, const struct perf_record *record)
{
	struct span body = record->body;
	uint64_t size = span_length(body);

	if ((record->type == PERF_COMPRESSED2 && !BYTES_TAKE(&body, &size)) ||
	    !bytes_split(&body, size, 1, &stream->payload))
		die("%s: damaged: compressed data overruns its record", stream->extent.name);
	if (!stream->zstd && !(stream->zstd = ZSTD_createDCtx()))
		die_system("out of memory");
	stream->zstd_has_more = size > 0;
}

/* False when the packed block is used up. */
static bool unpack_block(struct perf_stream *stream, struct buffer *block)
{
	struct perf_record record;

	block->count = 0;
	while (block->count <= batch_size() / 2) {
		if (stream->zstd_has_more)
			unpack(stream, block);
		else if (!perf_record_take(&stream->packed_left, &record))
			break;
		else if (is_compressed(&record))
			start_payload(stream, &record);
		else
			buffer_put_span(block, record.whole);
	}
	return block->count;
}

bool perf_stream_read(struct perf_stream *stream, struct buffer *block)
{
	while (!unpack_block(stream, block)) {
		if (!perf_stream_read_packed(stream, block))
			return stop(stream, stream->unpacked.count);
		if (!stream->block_was_compressed)
			break;
		buffer_set(&stream->packed, buffer_span(block));
		stream->packed_left = buffer_span(&stream->packed);
	}
	return true;
}

void perf_stream_release(struct perf_stream *stream)
{
	ZSTD_freeDCtx(stream->zstd);
	buffer_release(&stream->carry);
	buffer_release(&stream->packed);
	buffer_release(&stream->unpacked);
	*stream = (struct perf_stream){.was_cut = stream->was_cut};
}
