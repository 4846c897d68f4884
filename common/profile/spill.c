#include "profile/spill.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/heap.h"
#include "base/io/output.h"

enum {
	FAN_IN = 16,
	READ_BLOCK = 256, /* records */
	WRITE_BLOCK = 8192,
};

struct sorted_run {
	uint64_t first, end; /* in records, from the start of the file */
	unsigned merges;     /* that its records have been through */
};

struct run_reader {
	struct sorted_run unread;
	const struct record *at, *end;
	struct record block[READ_BLOCK];
};

struct spill {
	FILE *file;
	uint64_t size; /* in records */
	ARRAY(struct sorted_run) runs;
	/* A merge keeps its memory here, since it may die. */
	ARRAY(struct run_reader) readers;
	struct heap heap; /* of the readers, by their next records */
	ARRAY(struct record) merged;
};

struct spill *spill_open(void)
{
	FILE *file = scratch_open();
	struct spill *spill = xcalloc(1, sizeof(*spill));

	spill->file = file;
	return spill;
}

static noreturn void die_of_scratch(const char *verb)
{
	die_system("cannot %s a scratch file: %s; set TMPDIR, or raise --max-memory", verb,
		   strerror(errno));
}

static off_t bytes_of(uint64_t records)
{
	return (off_t)(records * sizeof(struct record));
}

static void append(struct spill *spill, const struct record *records, size_t count)
{
	if (fwrite(records, sizeof(*records), count, spill->file) != count || fflush(spill->file))
		die_of_scratch("write");
	spill->size += count;
}

/* False at the end of the run. */
static bool refill(const struct spill *spill, struct run_reader *reader)
{
	size_t count = MIN(reader->unread.end - reader->unread.first, READ_BLOCK);

	if (pread(fileno(spill->file), reader->block, count * sizeof(struct record),
		  bytes_of(reader->unread.first)) != bytes_of(count))
		die_of_scratch("read");
	reader->unread.first += count;
	reader->at = reader->block;
	reader->end = reader->block + count;
	return count;
}

static const struct record *next_record(const struct run_reader *reader)
{
	return reader->at;
}

static bool is_ahead(const void *a, const void *b)
{
	return record_compare(next_record(a), next_record(b)) < 0;
}

static void start_merge(struct spill *spill, size_t first_run)
{
	spill->readers.count = spill->heap.count = spill->merged.count = 0;
	for (size_t i = first_run; i < spill->runs.count; i++)
		ARRAY_PUSH(spill->readers)->unread = spill->runs.items[i];
	ARRAY_EACH(reader, spill->readers)
		if (refill(spill, reader))
			heap_push(&spill->heap, reader, is_ahead);
}

static struct record take_least(struct spill *spill)
{
	struct run_reader *reader = spill->heap.items[0];
	struct record least = *reader->at++;

	if (reader->at == reader->end && !refill(spill, reader))
		heap_pop(&spill->heap, is_ahead);
	else
		heap_sink_top(&spill->heap, is_ahead);
	return least;
}

/* Fills `merged` with the next sums that pass `keep`. False at the end. */
static bool merge_block(struct spill *spill, record_test *keep, void *context)
{
	spill->merged.count = 0;
	while (spill->heap.count && spill->merged.count < WRITE_BLOCK) {
		struct record sum = take_least(spill);

		while (spill->heap.count &&
		       !record_compare(&sum, next_record(spill->heap.items[0]))) {
			struct record equal = take_least(spill);

			record_add(&sum, &equal);
		}
		if (!keep || keep(context, &sum))
			*ARRAY_PUSH(spill->merged) = sum;
	}
	return spill->merged.count;
}

/* Replaces the last runs, from `first_run` on, with their sum. */
static void merge_runs(struct spill *spill, size_t first_run, record_test *keep, void *context)
{
	struct sorted_run *oldest = &spill->runs.items[first_run];
	uint64_t start = spill->size;

	start_merge(spill, first_run);
	while (merge_block(spill, keep, context))
		append(spill, spill->merged.items, spill->merged.count);
	/* A file system that cannot make holes keeps the dead runs until the file is closed. */
	fallocate(fileno(spill->file), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
		  bytes_of(oldest->first), bytes_of(start - oldest->first));
	*oldest = (struct sorted_run){start, spill->size, oldest->merges + 1};
	spill->runs.count = first_run + 1;
}

/* Merging only runs of one age rewrites a record once for each factor of FAN_IN. */
static bool merge_is_due(const struct spill *spill)
{
	const struct sorted_run *end = spill->runs.items + spill->runs.count;

	return spill->runs.count >= FAN_IN && end[-FAN_IN].merges == end[-1].merges;
}

void spill_add(struct spill *spill, const struct record *records, size_t count)
{
	*ARRAY_PUSH(spill->runs) =
		(struct sorted_run){.first = spill->size, .end = spill->size + count};
	append(spill, records, count);
	while (merge_is_due(spill))
		merge_runs(spill, spill->runs.count - FAN_IN, NULL, NULL);
}

void spill_compact(struct spill *spill, record_test *keep, void *context)
{
	if (keep || spill->runs.count > 1)
		merge_runs(spill, 0, keep, context);
}

void spill_visit(struct spill *spill, records_visitor *visit, void *context)
{
	start_merge(spill, 0);
	while (merge_block(spill, NULL, NULL))
		visit(context, spill->merged.items, spill->merged.count);
}

void spill_release(struct spill *spill)
{
	if (!spill)
		return;
	fclose(spill->file);
	ARRAY_RELEASE(spill->runs);
	ARRAY_RELEASE(spill->readers);
	ARRAY_RELEASE(spill->heap);
	ARRAY_RELEASE(spill->merged);
	free(spill);
}
