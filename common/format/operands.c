#include "format/operands.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/io/destination.h"
#include "recording/readers.h"

static bool is_folder_of_inputs(const char *path)
{
	struct stat status;
	struct input in;

	if (!strcmp(path, "-") || stat(path, &status) || !S_ISDIR(status.st_mode) ||
	    faccessat(AT_FDCWD, path, R_OK, AT_EACCESS))
		return false;
	input_open(&in, path);
	bool is_recording = perf_data_recognize(&in);

	input_release(&in);
	return !is_recording;
}

/* Hidden files include those that our own tools have not finished. */
static int is_visible(const struct dirent *entry)
{
	return entry->d_name[0] != '.';
}

static void add_folder(operand_list *list, const char *path, uint64_t weight)
{
	struct dirent **entries;
	int count = scandir(path, &entries, is_visible, alphasort);

	if (count < 0)
		die_errno("cannot read %s", printable(path));
	for (int i = 0; i < count; i++) {
		char *inner = xasprintf("%s%s%s", path, span_ends(span_of(path), "/") ? "" : "/",
					entries[i]->d_name);
		struct stat status;

		/* A link to a folder could lead in a circle, and count files many times. */
		if (lstat(inner, &status) || !S_ISLNK(status.st_mode) ||
		    !is_folder_of_inputs(inner))
			operands_add(list, inner, weight);
		free(inner);
		free(entries[i]);
	}
	free(entries);
}

void operands_add(operand_list *list, const char *path, uint64_t weight)
{
	if (is_folder_of_inputs(path)) {
		add_folder(list, path, weight);
		return;
	}
	/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): an array with room has items. */
	*ARRAY_PUSH(*list) = (struct operand){xstrdup(path), weight};
}

static void add_listed(operand_list *list, const char *list_path)
{
	struct input in;

	input_open(&in, list_path);
	input_skip_byte_order_mark(&in);
	for (struct span line; input_line(&in, &line);) {
		if (span_has_nul(line))
			die("%s:%" PRIu64 ": expected one path a line, not NUL bytes", in.name,
			    in.line);
		char *path = xspandup(line);

		if (!span_empty(span_trim(line)))
			operands_add(list, path, 1);
		free(path);
	}
	input_release(&in);
}

static void check_stdin_is_read_once(const operand_list *list, const string_list *list_files)
{
	size_t readers = 0;

	ARRAY_EACH(operand, *list)
		readers += !strcmp(operand->path, "-");
	ARRAY_EACH(path, *list_files)
		readers += !strcmp(*path, "-");
	if (readers > 1)
		die_usage("stdin is named more than once");
}

void operands_gather(operand_list *list, char **paths, const string_list *list_files)
{
	const char *named = *paths ? *paths : list_files->count ? list_files->items[0] : NULL;

	for (; *paths; paths++)
		operands_add(list, *paths, 1);
	ARRAY_EACH(path, *list_files)
		add_listed(list, *path);
	check_stdin_is_read_once(list, list_files);
	if (!list->count && named)
		die("no input files in %s", printable(named));
	if (!list->count && isatty(STDIN_FILENO))
		die_usage("no input; name a file, or pipe one in");
	if (!list->count)
		operands_add(list, "-", 1);
}

struct recognition {
	struct input *in;
	enum input_format format;
};

static void recognise(void *context)
{
	struct recognition *job = context;

	job->format = input_format_of(job->in, job->format, INPUT_AUTO);
}

void operand_open(struct input *in, const struct operand *operand,
		  const struct input_settings *settings)
{
	struct recognition job = {.in = in, .format = settings->format};
	struct failure failure;

	input_open_unguarded(in, operand->path);
	if (in->is_output && !(attempt(recognise, &job, &failure) &&
			       settings->formats_written & FORMAT_BIT(job.format)))
		destination_refuse(in->name);
}

void operands_release(operand_list *list)
{
	ARRAY_EACH(operand, *list)
		free(operand->path);
	ARRAY_RELEASE(*list);
}
