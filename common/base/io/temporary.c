#include "base/io/temporary.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "base/memory.h"

static struct temporary *temporaries;

void temporaries_remove(void)
{
	for (const struct temporary *file = temporaries; file; file = file->next)
		unlink(file->path);
}

static void end_by_signal(int number)
{
	temporaries_remove();
	signal(number, SIG_DFL);
	raise(number);
}

static bool ends_a_process(int number)
{
	static const int harmless[] = {SIGCHLD, SIGCONT, SIGTSTP, SIGTTIN,
				       SIGTTOU, SIGURG,	 SIGWINCH};
	struct sigaction current;

	for (size_t i = 0; i < COUNT_OF(harmless); i++)
		if (number == harmless[i])
			return false;
	return !sigaction(number, NULL, &current) && current.sa_handler == SIG_DFL;
}

static void arrange_removal(void)
{
	atexit(temporaries_remove);
	for (int number = 1; number < NSIG; number++)
		if (ends_a_process(number))
			signal(number, end_by_signal);
}

static void forget(struct temporary *file)
{
	struct temporary **link = &temporaries;

	while (*link != file)
		link = &(*link)->next;
	*link = file->next;
	free(file->path);
}

/* The name is listed before the file is made, so that no signal can come between. */
int temporary_create(struct temporary *file, const char *final_path)
{
	static unsigned serial;
	int folder_length = (int)(span_base_name(span_of(final_path)).at - final_path), error;

	if (!serial)
		arrange_removal();
	do {
		*file = (struct temporary){.path = xasprintf("%.*s.pa-%d-%u.tmp", folder_length,
							     final_path, getpid(), serial++),
					   .next = temporaries};
		temporaries = file;

		int fd = open(file->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);

		if (fd >= 0)
			return fd;
		error = errno;
		forget(file);
	} while (error == EEXIST);
	errno = error;
	return -1;
}

bool temporary_rename(struct temporary *file, const char *final_path)
{
	bool is_renamed = !rename(file->path, final_path);
	int error = errno;

	if (!is_renamed)
		unlink(file->path);
	forget(file);
	errno = error;
	return is_renamed;
}
