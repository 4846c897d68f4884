#include "base/output.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/parallel.h"

enum {
	PIPE_SIZE = 1 << 20, /* the most that Linux gives an ordinary user */
	LINES_PER_PIECE = 1024,
};

struct open_file {
	FILE *stream;
	char *path;
	char *temporary; /* NULL for a device or pipe, which is written directly */
	struct open_file *next;
};

static struct open_file *open_files;
static pthread_mutex_t open_files_lock = PTHREAD_MUTEX_INITIALIZER;

static void remove_temporaries(void)
{
	for (const struct open_file *file = open_files; file; file = file->next)
		if (file->temporary)
			unlink(file->temporary);
}

static void end_by_signal(int number)
{
	remove_temporaries();
	signal(number, SIG_DFL);
	raise(number);
}

static void arrange_cleanup(void)
{
	static const int signals[] = {SIGHUP, SIGINT, SIGPIPE, SIGTERM, SIGXFSZ};

	atexit(remove_temporaries);
	for (size_t i = 0; i < COUNT_OF(signals); i++)
		if (signal(signals[i], end_by_signal) == SIG_IGN)
			signal(signals[i], SIG_IGN);
}

static noreturn void die_writing(const char *path, int error)
{
	die("cannot write %s: %s", printable(path), strerror(error));
}

/* Beside the file that `path` leads to, so that a symbolic link stays one. */
static void open_temporary(struct open_file *file, const struct stat *existing)
{
	static _Atomic unsigned serial;
	char *real = realpath(file->path, NULL);

	if (real) {
		free(file->path);
		file->path = real;
	}
	int folder_length = (int)(span_base_name(span_of(file->path)).at - file->path);

	do {
		free(file->temporary);
		file->temporary = xasprintf("%.*s.pa-%d-%u.tmp", folder_length, file->path,
					    getpid(), serial++);
		file->stream = fopen(file->temporary, "wxe");
	} while (!file->stream && errno == EEXIST);
	if (file->stream && existing)
		fchmod(fileno(file->stream), existing->st_mode & ACCESSPERMS);
}

static void free_file(struct open_file *file)
{
	free(file->path);
	free(file->temporary);
	free(file);
}

FILE *output_open(const char *path)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	struct stat existing;

	if (!path || !strcmp(path, "-") || !strcmp(path, "/dev/stdout")) {
		fcntl(STDOUT_FILENO, F_SETPIPE_SZ, PIPE_SIZE);
		return stdout;
	}
	struct open_file *file = xcalloc(1, sizeof(*file));
	bool exists = stat(path, &existing) == 0;

	pthread_once(&once, arrange_cleanup);
	file->path = xstrdup(path);
	if (exists && !S_ISREG(existing.st_mode))
		file->stream = fopen(path, "we");
	else
		open_temporary(file, exists ? &existing : NULL);
	if (!file->stream) {
		int error = errno;

		free_file(file);
		die_writing(path, error);
	}
	pthread_mutex_lock(&open_files_lock);
	file->next = open_files;
	open_files = file;
	pthread_mutex_unlock(&open_files_lock);
	return file->stream;
}

/* NULL for stdout and scratch files. */
static struct open_file *find_file(FILE *out, bool forget)
{
	struct open_file **link = &open_files, *file;

	pthread_mutex_lock(&open_files_lock);
	while ((file = *link) && file->stream != out)
		link = &file->next;
	if (file && forget)
		*link = file->next;
	pthread_mutex_unlock(&open_files_lock);
	return file;
}

static noreturn void die_writing_stream(FILE *out)
{
	int error = errno ? errno : EIO;
	const struct open_file *file = find_file(out, false);

	if (file)
		die_writing(file->path, error);
	die_writing(out == stdout ? "stdout" : "a scratch file", error);
}

void output_close(FILE *out)
{
	if (fflush(out) || ferror(out))
		die_writing_stream(out);
	struct open_file *file = find_file(out, true);

	if (!file)
		return;
	bool failed = fclose(out) || (file->temporary && rename(file->temporary, file->path));
	int error = errno;
	const char *path = printable(file->path);

	if (failed && file->temporary)
		unlink(file->temporary);
	free_file(file);
	if (failed)
		die("cannot write %s: %s", path, strerror(error));
}

void output_drain(FILE *out, struct buffer *text)
{
	if (text->count && fwrite(text->items, 1, text->count, out) != text->count)
		die_writing_stream(out);
	text->count = 0;
}

struct ordered_writer {
	FILE *out;
	size_t count;
	void (*format)(struct buffer *text, size_t index, const void *context);
	const void *context;
	struct turnstile gate;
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
	bool written = attempt(format_piece, &piece, &failure);

	turnstile_enter(&writer->gate, index);
	written = written && attempt(drain_piece, &piece, &failure);
	turnstile_leave(&writer->gate);
	writer->texts[thread] = piece.text;
	if (!written) {
		buffer_release(&writer->texts[thread]);
		die("%s", failure.message);
	}
}

void output_each(FILE *out, size_t count,
		 void (*format)(struct buffer *text, size_t index, const void *context),
		 const void *context)
{
	unsigned width = parallel_width();
	struct ordered_writer writer = {
		out, count, format, context, TURNSTILE_INIT, xcalloc(width, sizeof(struct buffer))};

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
		die("cannot make a scratch file in %s: %s; set TMPDIR", printable(folder),
		    strerror(error));
	return file;
}
