#include "recording/lines.h"

#include <inttypes.h>

enum {
	/* After this many, input that is mostly junk is not worth reading to its end. */
	SKIPS_BEFORE_GIVING_UP = 100000,
};

static void open_margin(struct buffer *bytes)
{
	memset(buffer_reserve(bytes, TEXT_MARGIN), 0, TEXT_MARGIN);
}

struct span batch_text(const struct batch *batch)
{
	return (struct span){batch->bytes.items + TEXT_MARGIN,
			     batch->bytes.items + batch->bytes.count};
}

void batch_set_text(struct batch *batch, struct span text)
{
	batch->bytes.count = 0;
	open_margin(&batch->bytes);
	batch->bytes.count = TEXT_MARGIN;
	buffer_put_span(&batch->bytes, text);
	open_margin(&batch->bytes);
}

/* The start of the line that holds the byte before `end`. */
static const char *line_start(const char *first, const char *end)
{
	const char *newline = memrchr(first, '\n', (size_t)(end - first));

	return newline ? newline + 1 : first;
}

/* Where the batch can end; text.at if nowhere. */
static const char *last_boundary(const struct line_source *source, struct span text)
{
	const char *boundary = line_start(text.at, text.end);
	struct span next;

	for (bool has_next = false; boundary > text.at && source->may_part; has_next = true) {
		struct span rest = {line_start(text.at, boundary - 1), boundary};
		struct span line = span_take_line(&rest);

		if (source->may_part(source, line, has_next ? &next : NULL))
			break;
		next = line;
		boundary = line.at;
	}
	return boundary;
}

bool line_source_fetch(struct event_source *base, struct batch *batch)
{
	struct line_source *source = (struct line_source *)base;

	batch_set_text(batch, span_of(""));
	for (size_t wanted = batch_size();; wanted = span_length(batch_text(batch))) {
		char *room = buffer_reserve(&batch->bytes, wanted + TEXT_MARGIN);
		size_t got = input_read(source->in, room, wanted);

		batch->bytes.count += got;
		struct span text = batch_text(batch);
		const char *boundary = got < wanted ? text.end : last_boundary(source, text);

		/* Past the limit, the parser meets the long line and knows its number. */
		if (boundary == text.at && span_length(text) > 2 * (size_t)LINE_LIMIT)
			boundary = text.end;
		if (boundary > text.at || got < wanted) {
			input_unread(source->in, (struct span){boundary, text.end});
			buffer_commit(&batch->bytes, boundary);
			open_margin(&batch->bytes);
			return boundary > text.at;
		}
	}
}

struct parse_job {
	const struct line_source *source;
	struct batch *batch;
};

static void refuse_long_lines(struct line_cursor *lines)
{
	struct span all = lines->rest, line;

	while (line_next(lines, &line))
		if (span_length(line) > LINE_LIMIT)
			die("the line is longer than the limit of %d MiB", LINE_LIMIT >> 20);
	if (span_length(all) > 2 * (size_t)LINE_LIMIT && line_is_cut(lines))
		die("a sample's lines are longer than the limit of %d MiB", LINE_LIMIT >> 20);
	lines->rest = all;
	lines->number = 0;
}

static void parse_batch(void *context)
{
	const struct parse_job *job = context;
	struct line_cursor *lines = job->batch->scratch;

	if (span_length(lines->rest) > LINE_LIMIT)
		refuse_long_lines(lines);
	job->source->parse_lines(job->source, job->batch, lines);
}

void line_source_parse(const struct event_source *source, struct batch *batch)
{
	struct parse_job job = {(const struct line_source *)source, batch};
	struct line_cursor *lines = batch->scratch;

	lines->rest = batch_text(batch);
	lines->number = lines->skipped = 0;
	lines->strict = job.source->strict;
	lines->failed = !attempt(parse_batch, &job, &lines->failure);
}

void line_skip(struct line_cursor *lines, const char *cause)
{
	if (lines->strict)
		die("%s (an error under --strict)", cause);
	if (!lines->skipped++) {
		lines->first_skipped = lines->number;
		lines->first_cause = cause;
	}
}

static noreturn void die_of_skips(const struct line_source *source)
{
	die("%s:%" PRIu64 ": %s; %" PRIu64 " of %" PRIu64 " lines cannot be read. Is this the "
	    "output of 'perf script'? If so, name its columns with --fields",
	    source->in->name, source->first_skipped, source->first_cause, source->skipped,
	    source->lines);
}

void line_source_review(struct event_source *base, struct batch *batch)
{
	struct line_source *source = (struct line_source *)base;
	const struct line_cursor *lines = batch->scratch;

	if (lines->failed)
		die("%s:%" PRIu64 ": %s", source->in->name, source->lines + lines->number,
		    lines->failure.message);
	if (lines->skipped && !source->skipped) {
		source->first_skipped = source->lines + lines->first_skipped;
		source->first_cause = lines->first_cause;
	}
	source->lines += lines->number;
	source->skipped += lines->skipped;
	if (source->skipped > SKIPS_BEFORE_GIVING_UP && source->skipped > source->lines / 2)
		die_of_skips(source);
}

void line_source_finish(struct event_source *base, struct batch *batch)
{
	const struct line_source *source = (struct line_source *)base;

	if (too_many_are_broken(source->skipped, source->lines))
		die_of_skips(source);
	if (source->skipped)
		warning("skipped %" PRIu64 " line%s; the first is %s:%" PRIu64 ": %s",
			source->skipped, plural(source->skipped), source->in->name,
			source->first_skipped, source->first_cause);
	batch_tally(batch, "lines.skipped", source->skipped);
}

struct line_source line_source_of(struct input *in, const struct source_settings *settings,
				  line_parser *parse_lines, size_t scratch_size)
{
	return (struct line_source){
		.source.fetch = line_source_fetch,
		.source.parse = line_source_parse,
		.source.review = line_source_review,
		.source.finish = line_source_finish,
		.source.scratch_size = scratch_size,
		.in = in,
		.strict = settings->strict,
		.parse_lines = parse_lines,
	};
}
