#include "base/io/input.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/io/descriptor.h"
#include "base/io/destination.h"
#include "base/io/file_status.h"
#include "base/io/output.h"
#include "base/timing.h"

enum {
	BLOCK_SIZE = 64 << 10,
	PIPE_SIZE = 1 << 20,
};

void input_open_unguarded(struct input *in, const char *path)
{
	bool is_stdin = !strcmp(path, "-");
	const struct stat *status = &in->status;

	*in = (struct input){.path = path, .name = xstrdup(is_stdin ? "stdin" : printable(path))};
	in->fd = is_stdin ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);
	if (in->fd < 0 || fstat(in->fd, &in->status))
		die_errno("cannot open %s", in->name);
	in->is_directory = S_ISDIR(status->st_mode);
	in->is_file = S_ISREG(status->st_mode);
	in->is_output = destination_is_claimed(status);
	if (in->is_file) {
		in->size = (uint64_t)status->st_size;
		progress_expect(in->size);
	} else if (S_ISFIFO(status->st_mode)) {
		fcntl(in->fd, F_SETPIPE_SZ, PIPE_SIZE);
	}
}

void input_open(struct input *in, const char *path)
{
	input_open_unguarded(in, path);
	if (in->is_output)
		destination_refuse(in->name);
}

void input_require_unchanged(const struct input *in)
{
	struct stat status;

	if (in->is_file && !fstat(in->fd, &status) && !file_is_unchanged(&status, &in->status))
		die("%s changed while it was being read", in->name);
}

void input_release(struct input *in)
{
	if (in->name && in->fd >= 0 && strcmp(in->path, "-") != 0)
		close(in->fd);
	free(in->name);
	buffer_release(&in->ahead);
	*in = (struct input){0};
}

static ssize_t read_once(struct input *in, void *to, size_t size)
{
	if (!in->is_part)
		return descriptor_read(in->fd, to, size);
	ssize_t got = pread(in->fd, to, MIN(size, in->part_end - in->part_at), (off_t)in->part_at);

	in->part_at += (uint64_t)MAX(got, 0);
	return got;
}

static size_t read_some(struct input *in, void *to, size_t size)
{
	ssize_t got = in->at_end ? 0 : read_once(in, to, size);

	if (got < 0)
		die_errno("cannot read %s", in->name);
	if (!got && in->part_at < in->part_end)
		die("%s changed while it was being read", in->name);
	if (!got)
		input_require_unchanged(in);
	in->at_end = got == 0;
	progress_advance((uint64_t)got);
	return (size_t)got;
}

static size_t waiting(const struct input *in)
{
	return in->ahead.count - in->taken;
}

static void drop_taken(struct input *in)
{
	if (in->taken)
		memmove(in->ahead.items, in->ahead.items + in->taken, waiting(in));
	in->ahead.count -= in->taken;
	in->taken = 0;
}

struct span input_peek(struct input *in, size_t size)
{
	while (waiting(in) < size && !in->at_end) {
		size_t block = MAX(size - waiting(in), BLOCK_SIZE);

		drop_taken(in);
		in->ahead.count += read_some(in, buffer_reserve(&in->ahead, block), block);
	}
	struct span bytes = buffer_span(&in->ahead);

	bytes.at += in->taken;
	return bytes;
}

void input_skip(struct input *in, size_t size)
{
	in->taken += size;
}

void input_skip_byte_order_mark(struct input *in)
{
	if (span_starts(input_peek(in, 3), "\xef\xbb\xbf"))
		input_skip(in, 3);
}

void input_start_text(struct input *in)
{
	input_skip_byte_order_mark(in);
	if (has_lone_carriage_returns(input_peek(in, BLOCK_SIZE)))
		die("%s %s", in->name, LONE_CARRIAGE_RETURNS);
}

size_t input_read(struct input *in, void *to, size_t size)
{
	size_t done = MIN(size, waiting(in));

	if (done)
		memcpy(to, in->ahead.items + in->taken, done);
	in->taken += done;
	while (done < size && !in->at_end)
		done += read_some(in, (char *)to + done, size - done);
	return done;
}

void input_unread(struct input *in, struct span bytes)
{
	size_t size = span_length(bytes);

	if (size > in->taken) {
		drop_taken(in);
		buffer_reserve(&in->ahead, size);
		memmove(in->ahead.items + size, in->ahead.items, in->ahead.count);
		in->ahead.count += size;
		in->taken = size;
	}
	in->taken -= size;
	if (size)
		memcpy(in->ahead.items + in->taken, bytes.at, size);
}

void input_open_text(struct input *in, const char *name, struct buffer *text)
{
	*in = (struct input){.path = "", .name = xstrdup(name), .fd = -1, .at_end = true};
	in->ahead = *text;
	*text = (struct buffer){0};
}

static int duplicate(int fd)
{
	int copy = fcntl(fd, F_DUPFD_CLOEXEC, 0);

	if (copy < 0)
		die_errno("cannot open another file");
	return copy;
}

/* A pipe cannot be read out of order, so its part is copied aside. Returns the bytes copied. */
static uint64_t spool_part(struct input *in, struct input *whole, uint64_t size)
{
	FILE *scratch = scratch_open();
	struct buffer block = {0};
	uint64_t done = 0;

	do {
		size_t wanted = MIN(size - done, BLOCK_SIZE);

		block.count = input_read(whole, buffer_reserve(&block, wanted), wanted);
		done += block.count;
		output_drain(scratch, &block);
	} while (done < size && (waiting(whole) || !whole->at_end));
	buffer_release(&block);
	output_flush(scratch);
	in->fd = duplicate(fileno(scratch));
	fclose(scratch);
	return done;
}

void input_open_part(struct input *in, struct input *whole, uint64_t size)
{
	*in = (struct input){.path = "", .name = xstrdup(whole->name), .fd = -1, .is_part = true};
	if (whole->is_file) {
		in->fd = duplicate(whole->fd);
		in->part_at = (uint64_t)lseek(whole->fd, 0, SEEK_CUR) - waiting(whole);
		in->size = MIN(size, whole->size - MIN(in->part_at, whole->size));
		lseek(whole->fd, (off_t)(in->part_at + in->size), SEEK_SET);
		whole->ahead.count = whole->taken = 0;
		whole->at_end = false;
	} else {
		in->size = spool_part(in, whole, size);
	}
	in->part_end = in->part_at + in->size;
}

bool input_line(struct input *in, struct span *line)
{
	const char *newline = NULL;
	struct span text = input_peek(in, 1);

	for (size_t searched = 0; searched < span_length(text) && searched <= LINE_LIMIT;) {
		newline = memchr(text.at + searched, '\n', span_length(text) - searched);
		if (newline)
			break;
		searched = span_length(text);
		text = input_peek(in, searched + 1);
	}
	if (span_empty(text))
		return false;
	in->line++;
	in->line_was_cut = !newline;
	if (newline)
		text.end = newline;
	if (span_length(text) > LINE_LIMIT)
		die("%s:%" PRIu64 ": the line is longer than the limit of %d MiB", in->name,
		    in->line, LINE_LIMIT >> 20);
	input_skip(in, span_length(text) + !!newline);
	while (text.at < text.end && text.end[-1] == '\r')
		text.end--;
	*line = text;
	return true;
}

void input_require_whole_line(const struct input *in)
{
	if (in->line_was_cut)
		die("the last line has no newline, so the file may have been cut short");
}

struct line_loop {
	struct input *in;
	void (*take)(void *context, struct span line);
	void *context;
	bool in_take;
};

static void take_lines(void *context)
{
	struct line_loop *loop = context;

	for (struct span line; input_line(loop->in, &line); loop->in_take = false) {
		loop->in_take = true;
		loop->take(loop->context, line);
	}
}

void input_each_line(struct input *in, void (*take)(void *context, struct span line),
		     void (*finish)(void *context), void *context)
{
	struct line_loop loop = {.in = in, .take = take, .context = context};
	struct failure failure;
	bool succeeded = intercept(take_lines, &loop, &failure);

	if (finish)
		finish(context);
	if (loop.in_take)
		failure_prefix(&failure, "%s:%" PRIu64, in->name, in->line);
	if (!succeeded)
		failure_raise(&failure);
}
