#include "base/io/output.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/io/descriptor.h"
#include "base/io/destination.h"
#include "base/io/temporary.h"
#include "base/parallel.h"

enum {
	PIPE_SIZE = 1 << 20, /* the most that Linux gives an ordinary user */
	LINES_PER_PIECE = 1024,
};

struct open_file {
	FILE *stream;
	int fd, error; /* errno, once a write has failed */
	char *name;    /* for messages */
	struct destination destination;
	struct temporary temporary; /* if the destination is replaced */
	struct open_file *next;
};

/* It changes only while no other thread is writing. */
static struct open_file *open_files;

static noreturn void die_writing(const char *name, int error)
{
	die_system("cannot write %s: %s", name, strerror(error));
}

/* stdio's own writing would give up on a pipe that is non-blocking and full. */
static ssize_t write_through(void *cookie, const char *bytes, size_t size)
{
	struct open_file *file = cookie;

	if (!file->error && !descriptor_write(file->fd, bytes, size))
		file->error = errno;
	return file->error ? 0 : (ssize_t)size;
}

static int open_destination(struct open_file *file)
{
	const struct destination *destination = &file->destination;

	if (destination->fd >= 0)
		return destination->fd;
	if (!destination->is_replaced)
		return open(destination->path, O_WRONLY | O_APPEND | O_CLOEXEC);

	int fd = temporary_create(&file->temporary, destination->path);

	if (fd >= 0 && destination->exists)
		fchmod(fd, destination->status.st_mode & 0777);
	return fd;
}

FILE *output_open(const char *path)
{
	struct open_file *file = xcalloc(1, sizeof(*file));

	file->next = open_files;
	open_files = file;
	file->destination = destination_find(path);
	file->name = xstrdup(file->destination.fd == STDOUT_FILENO ? "stdout" : printable(path));
	file->fd = open_destination(file);
	if (file->fd >= 0)
		file->stream =
			fopencookie(file, "w", (cookie_io_functions_t){.write = write_through});
	if (!file->stream)
		die_writing(file->name, errno);
	fcntl(file->fd, F_SETPIPE_SZ, PIPE_SIZE);
	return file->stream;
}

/* The link is NULL for a stream that output_open() did not make. */
static struct open_file **find_file(const FILE *out)
{
	struct open_file **link = &open_files;

	while (*link && (*link)->stream != out)
		link = &(*link)->next;
	return link;
}

int output_descriptor(FILE *out)
{
	const struct open_file *file = *find_file(out);

	return file ? file->fd : fileno(out);
}

static noreturn void die_writing_stream(FILE *out)
{
	const struct open_file *file = *find_file(out);

	if (file)
		die_writing(file->name, file->error);
	die_writing(out == stdout ? "stdout" : "a scratch file", errno ? errno : EIO);
}

void output_flush(FILE *out)
{
	const struct open_file *file = *find_file(out);

	if (fflush(out) || ferror(out) || (file && file->error))
		die_writing_stream(out);
}

void output_close(FILE *out)
{
	struct open_file **link = find_file(out), *file = *link;

	output_flush(out);
	if (!file)
		return;
	fclose(out);
	file->stream = NULL;
	if ((file->destination.fd < 0 && close(file->fd)) ||
	    (file->destination.is_replaced &&
	     !temporary_rename(&file->temporary, file->destination.path)))
		die_writing(file->name, errno);
	*link = file->next;
	free(file->destination.path);
	free(file->name);
	free(file);
}

void output_drain(FILE *out, struct buffer *text)
{
	const struct open_file *file = *find_file(out);

	if ((text->count && fwrite(text->items, 1, text->count, out) != text->count) ||
	    (file && file->error))
		die_writing_stream(out);
	text->count = 0;
}

void output_drain_and_release(FILE *out, struct buffer *text)
{
	output_drain(out, text);
	buffer_release(text);
}

struct ordered_writer {
	FILE *out;
	size_t count;
	void (*format)(struct buffer *text, size_t index, const void *context);
	const void *context;
	struct ordered_section gate;
	struct buffer *texts; /* by thread */
};

struct piece {
	struct ordered_writer *writer;
	size_t index;
	struct buffer text;
};

static void format_piece(void *context)
{
	struct piece *piece = context;
	const struct ordered_writer *writer = piece->writer;
	size_t first = piece->index * LINES_PER_PIECE;

	for (size_t i = first; i < MIN(first + LINES_PER_PIECE, writer->count); i++)
		writer->format(&piece->text, i, writer->context);
}

static void drain_piece(void *context)
{
	struct piece *piece = context;

	output_drain(piece->writer->out, &piece->text);
}

static void write_piece(void *context, size_t index, unsigned thread)
{
	struct ordered_writer *writer = context;
	struct piece piece = {writer, index, writer->texts[thread]};
	struct failure failure;
	/* Even a piece that fails takes its turn, or the others would wait for ever. */
	bool written = intercept(format_piece, &piece, &failure);

	ordered_section_enter(&writer->gate, index);
	written = written && intercept(drain_piece, &piece, &failure);
	ordered_section_leave(&writer->gate);
	writer->texts[thread] = piece.text;
	if (!written) {
		buffer_release(&writer->texts[thread]);
		failure_raise(&failure);
	}
}

void output_each(FILE *out, size_t count,
		 void (*format)(struct buffer *text, size_t index, const void *context),
		 const void *context)
{
	unsigned width = parallel_width();
	struct ordered_writer writer = {.out = out,
					.count = count,
					.format = format,
					.context = context,
					.gate = ORDERED_SECTION_INIT,
					.texts = xcalloc(width, sizeof(struct buffer))};

	parallel_for((count + LINES_PER_PIECE - 1) / LINES_PER_PIECE, write_piece, &writer);
	for (unsigned i = 0; i < width; i++)
		buffer_release(&writer.texts[i]);
	free(writer.texts);
}

FILE *scratch_open(void)
{
	const char *folder = getenv("TMPDIR");

	if (!folder || !*folder)
		folder = "/tmp";
	char *path = xasprintf("%s/pa-XXXXXX", folder);
	int fd = mkostemp(path, O_CLOEXEC);
	FILE *file = fd < 0 ? NULL : fdopen(fd, "w+");
	int error = errno;

	if (fd >= 0)
		unlink(path);
	free(path);
	if (!file)
		die_system("cannot make a scratch file in %s: %s; set TMPDIR", printable(folder),
			   strerror(error));
	return file;
}
