#include "read/operands.h"

#include <dirent.h>
#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "read/format.h"
#include "read/perf_data.h"

bool skip_bad;
static string_list list_files;

const struct cli_option operand_options[] = {
	{0, "skip-bad", NULL, cli_set_flag, &skip_bad,
	 "leave out inputs that cannot be read, and go on"},
	{0, "input-format", "FORMAT", cli_set_choice, &format_choice,
	 "what the input is, if it is not recognised"},
	{0, "input-files", "LIST", cli_add_string, &list_files,
	 "also read the files named in LIST, one a line"},
	{0, "strict", NULL, cli_set_flag, &strict,
	 "fail where a line would be skipped or a match guessed"},
	{0},
};

static bool is_folder_of_inputs(const char *path)
{
	struct stat status;
	struct input in;

	if (!strcmp(path, "-") || stat(path, &status) || !S_ISDIR(status.st_mode))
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
		die("cannot read %s: %s", printable(path), strerror(errno));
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
			input_die(&in, "expected one path a line, not NUL bytes");
		char *path = xspandup(line);

		if (!span_empty(span_trim(line)))
			operands_add(list, path, 1);
		free(path);
	}
	input_release(&in);
}

static void check_stdin_is_read_once(const operand_list *list)
{
	size_t readers = 0;

	ARRAY_EACH(operand, *list)
		readers += !strcmp(operand->path, "-");
	ARRAY_EACH(path, list_files)
		readers += !strcmp(*path, "-");
	if (readers > 1)
		die_usage("stdin is named more than once");
}

void operands_gather(operand_list *list, char **paths)
{
	const char *named = *paths ? *paths : list_files.count ? list_files.items[0] : NULL;

	for (; *paths; paths++)
		operands_add(list, *paths, 1);
	ARRAY_EACH(path, list_files)
		add_listed(list, *path);
	check_stdin_is_read_once(list);
	if (!list->count && named)
		die("no input files in %s", printable(named));
	if (!list->count && isatty(STDIN_FILENO))
		die_usage("no input; name a file, or pipe one in");
	if (!list->count)
		operands_add(list, "-", 1);
}

bool operands_are_absent(char **paths)
{
	return !*paths && !list_files.count;
}

bool stdin_is_unused(void)
{
	struct stat status;

	return fstat(STDIN_FILENO, &status) || S_ISCHR(status.st_mode);
}

void operands_release(operand_list *list)
{
	ARRAY_EACH(operand, *list)
		free(operand->path);
	ARRAY_RELEASE(*list);
}
