#include "cli/hand_over.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/io/search_path.h"
#include "base/memory.h"

/*
 * The next program can be another copy of ours, or a script that calls us. This variable lists the
 * files that have had their turn, so that each gets only one.
 */
#define TRIED "PA_HANDED_OVER"

static char *mark_of(const char *path)
{
	struct stat status = {0};

	stat(path, &status);
	return xasprintf("<%" PRIu64 ":%" PRIu64 ">", (uint64_t)status.st_dev,
			 (uint64_t)status.st_ino);
}

static const char *tried(void)
{
	const char *marks = getenv(TRIED);

	return marks ? marks : "";
}

static bool is_untried(const char *path)
{
	char *mark = mark_of(path);
	bool is_new = !strstr(tried(), mark);

	free(mark);
	return is_new;
}

static void note_tried(const char *path)
{
	char *mark = mark_of(path), *marks = xasprintf("%s%s", tried(), mark);

	setenv(TRIED, marks, true);
	free(marks);
	free(mark);
}

void hand_over(const char *name, char **words, const char *reason)
{
	note_tried("/proc/self/exe");
	words[0] = program_find(name, is_untried);
	if (!words[0])
		return;
	note_tried(words[0]);
	note("%s; handing over to %s", reason, printable(words[0]));
	execv(words[0], words);
	die_system("cannot run %s: %s", printable(words[0]), strerror(errno));
}
