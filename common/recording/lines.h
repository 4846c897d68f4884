/* What the sources of text share: batches of whole lines, line numbers, and skipped lines. */
#pragma once

#include "recording/source.h"

/* Readable bytes on both sides of a batch's text, into which vector code may stray. */
enum {
	TEXT_MARGIN = 192
};

/* One batch's lines as they are parsed. Line numbers count from its start. */
struct line_cursor {
	struct span rest;
	uint64_t number; /* of the line last taken */
	uint64_t skipped, first_skipped;
	const char *first_cause;
	bool strict, failed;
	struct failure failure;
};

struct line_source;

/* Takes every line. A die() in it is reported with the current line's number. */
typedef void line_parser(const struct line_source *source, struct batch *batch,
			 struct line_cursor *lines);

/* A text format embeds this first, and starts its scratch with a struct line_cursor. */
struct line_source {
	struct event_source source;
	struct input *in;
	bool strict;
	/* Optional: whether a batch may end between two lines. `next` is NULL if unread. */
	bool (*may_part)(const struct line_source *source, struct span line,
			 const struct span *next);
	line_parser *parse_lines;
	uint64_t lines, skipped, first_skipped;
	const char *first_cause;
};

/* Its steps are the four below, which a format may replace or wrap. */
struct line_source line_source_of(struct input *in, const struct source_settings *settings,
				  line_parser *parse_lines, size_t scratch_size);
bool line_source_fetch(struct event_source *base, struct batch *batch);
void line_source_parse(const struct event_source *source, struct batch *batch);
void line_source_review(struct event_source *base, struct batch *batch);
void line_source_finish(struct event_source *base, struct batch *batch);

struct span batch_text(const struct batch *batch);
void batch_set_text(struct batch *batch, struct span text);

static inline bool line_next(struct line_cursor *lines, struct span *line)
{
	if (span_empty(lines->rest))
		return false;
	lines->number++;
	*line = span_take_line(&lines->rest);
	return true;
}

static inline struct span line_peek(const struct line_cursor *lines)
{
	struct span rest = lines->rest;

	return span_take_line(&rest);
}

/* The first line that is not blank, or an empty one. */
static inline struct span first_filled_line(struct span text)
{
	struct span line;

	do
		line = span_take_line(&text);
	while (span_empty(span_trim(line)) && !span_empty(text));
	return line;
}

/* Whether the line last taken has no newline. */
static inline bool line_is_cut(const struct line_cursor *lines)
{
	return lines->rest.at[-1] != '\n';
}

/* Leaves out the line last taken. `cause` is a constant, such as "a broken branch entry". */
void line_skip(struct line_cursor *lines, const char *cause);
