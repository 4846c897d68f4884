/* A file or pipe, read in large blocks. Every function dies on an I/O error. */
#pragma once

#include "base/buffer.h"

enum {
	LINE_LIMIT = 16 << 20
};

struct input {
	const char *path; /* as given; "-" is stdin */
	char *name;	  /* for messages */
	int fd;
	bool is_directory, is_file, at_end;
	uint64_t size;	   /* of a regular file */
	uint64_t line;	   /* the number of the line that input_line() last returned */
	bool line_was_cut; /* that line has no newline */
	bool is_part;
	uint64_t part_at, part_end;
	struct buffer ahead;
	size_t taken; /* from `ahead` */
};

void input_open(struct input *in, const char *path);
/* A part of `whole`: its next `size` bytes, which it skips. Parts can be read in any order. */
void input_open_part(struct input *in, struct input *whole, uint64_t size);
/* Takes over `text`. */
void input_open_text(struct input *in, const char *name, struct buffer *text);
void input_release(struct input *in);

/* At least `size` bytes, fewer only at the end, without consuming them. Good until the next call.
 */
struct span input_peek(struct input *in, size_t size);
/* Consumes bytes that input_peek() has shown. */
void input_skip(struct input *in, size_t size);
/* Consumes UTF-8's byte order mark, if it comes next. */
void input_skip_byte_order_mark(struct input *in);
/* Returns less than `size` only at the end. */
size_t input_read(struct input *in, void *to, size_t size);
/* Puts bytes back, to be read first. */
void input_unread(struct input *in, struct span bytes);
/* The next line without its LF or CRLF, or false at the end. Good until the next call. */
bool input_line(struct input *in, struct span *line);
/*
 * Calls `take` for each line. If anything dies, returns false with the message, which for a die()
 * in `take` has the input's name and the line's number in front.
 */
bool input_each_line(struct input *in, void (*take)(void *context, struct span line), void *context,
		     struct failure *failure);

/* Dies with the input's name and current line in front. */
noreturn void input_die(const struct input *in, const char *format, ...) PRINTF_LIKE(2);
