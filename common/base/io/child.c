#include "base/io/child.h"

#include <errno.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/message.h"

enum {
	STATUS_NOT_RUN = 127 /* as from a shell */
};

struct child child_start(const char *const *words, int stdout_fd)
{
	signal(SIGCHLD, SIG_DFL); /* if it is ignored, the status is lost */

	pid_t parent = getpid();
	struct child child = {.pid = fork(), .name = words[0]};

	if (child.pid < 0)
		die_system("cannot run %s: %s", printable(child.name), strerror(errno));
	if (child.pid)
		return child;
	/* If we died just before the prctl(), the child has another parent already. */
	if (!prctl(PR_SET_PDEATHSIG, SIGKILL) && getppid() == parent &&
	    dup2(stdout_fd, STDOUT_FILENO) >= 0)
		execvp(words[0], (char *const *)words);
	_exit(STATUS_NOT_RUN);
}

void child_finish(struct child child)
{
	const char *name = printable(child.name);
	int status;

	if (waitpid(child.pid, &status, 0) < 0)
		die_system("cannot wait for %s: %s", name, strerror(errno));
	if (WIFSIGNALED(status) && WTERMSIG(status) != SIGPIPE)
		die_system("%s was ended by signal %d", name, WTERMSIG(status));
	if (WIFEXITED(status) && WEXITSTATUS(status) == STATUS_NOT_RUN)
		die_system("cannot run %s; is it installed, and on PATH?", name);
	if (WIFEXITED(status) && WEXITSTATUS(status))
		die_system("%s failed with status %d", name, WEXITSTATUS(status));
}
