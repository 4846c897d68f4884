/* A file or pipe, read in large blocks. Every function dies on an I/O error. */
#pragma once

#include <sys/stat.h>

#include "base/buffer.h"

enum {
	LINE_LIMIT = 16 << 20
};

struct input {
	const char *path; /* as given; "-" is stdin */
	char *name;	  /* for messages */
	int fd;
	bool is_directory, is_file, at_end;
	bool is_output;	    /* what is written will replace it, or be added to it */
	uint64_t size;	    /* of a regular file */
	struct stat status; /* when it was opened */
	uint64_t line;	    /* the number of the line that input_line() last returned */
	bool line_was_cut;  /* that line has no newline */
	bool is_part;
	uint64_t part_at, part_end;
	struct buffer ahead;
	size_t taken; /* from `ahead` */
};

#define LONE_CARRIAGE_RETURNS "has lines that end in CR alone; pipe it through \"tr '\\r' '\\n'\""

static inline bool has_lone_carriage_returns(struct span start)
{
	const char *first = span_find(start, "\r");

	return first && first + 2 < start.end && !span_find(start, "\n");
}

/* A file that is also an output is a usage error. */
void input_open(struct input *in, const char *path);
/* Leaves that to the caller, who looks at `is_output`. */
void input_open_unguarded(struct input *in, const char *path);
/* Dies if a regular file has been written since it was opened. Reading to its end checks this. */
void input_require_unchanged(const struct input *in);
/* A part of `whole`: its next `size` bytes, which it skips. Parts can be read in any order. */
void input_open_part(struct input *in, struct input *whole, uint64_t size);
/* Takes over `text`. */
void input_open_text(struct input *in, const char *name, struct buffer *text);
void input_release(struct input *in);

/* Shows at least `size` bytes, fewer only at the end. They are good until the next call. */
struct span input_peek(struct input *in, size_t size);
/* Consumes bytes that input_peek() has shown. */
void input_skip(struct input *in, size_t size);
/* Consumes UTF-8's byte order mark, if it comes next. */
void input_skip_byte_order_mark(struct input *in);
/* For plain text: does that, and dies if its lines end in CR alone. */
void input_start_text(struct input *in);
/* Returns less than `size` only at the end. */
size_t input_read(struct input *in, void *to, size_t size);
/* Puts bytes back, to be read first. */
void input_unread(struct input *in, struct span bytes);
/* The next line without its LF or CRLF, or false at the end. Good until the next call. */
bool input_line(struct input *in, struct span *line);
/* Dies if that line has no newline, which may be the only sign that a number has lost digits. */
void input_require_whole_line(const struct input *in);
/*
 * Calls `take` for each line. If it dies, the message gets the input's name and the line's number.
 * `finish`, unless it is NULL, follows either way.
 */
void input_each_line(struct input *in, void (*take)(void *context, struct span line),
		     void (*finish)(void *context), void *context);
