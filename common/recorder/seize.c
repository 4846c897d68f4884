#include "recorder/seize.h"

#include <dirent.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "recorder/advice.h"

void inherited_signals_capture(struct inherited_signals *signals)
{
	struct sigaction action;

	sigprocmask(SIG_SETMASK, NULL, &signals->blocked);
	sigemptyset(&signals->ignored);
	for (int number = 1; number < NSIG; number++)
		if (!sigaction(number, NULL, &action) && action.sa_handler == SIG_IGN)
			sigaddset(&signals->ignored, number);
}

static noreturn void become_command(const struct record_settings *settings, bool stdout_is_taken,
				    int channel)
{
	const struct inherited_signals *signals = &settings->signals;
	char go;

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (read(channel, &go, 1) != 1)
		_exit(1);
	if (stdout_is_taken && dup2(STDERR_FILENO, STDOUT_FILENO) < 0)
		close(STDOUT_FILENO);
	for (int number = 1; number < NSIG; number++)
		signal(number, sigismember(&signals->ignored, number) == 1 ? SIG_IGN : SIG_DFL);
	sigprocmask(SIG_SETMASK, &signals->blocked, NULL);
	execvp(settings->command[0], settings->command);
	int error = errno;

	send(channel, &error, sizeof(error), MSG_NOSIGNAL);
	_exit(1);
}

struct launch launch_command(const struct record_settings *settings, bool stdout_is_taken)
{
	int ends[2];
	pid_t pid = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) ? -1 : fork();

	if (pid < 0)
		die_system("cannot start a process: %s", strerror(errno));
	if (!pid) {
		close(ends[0]);
		become_command(settings, stdout_is_taken, ends[1]);
	}
	close(ends[1]);
	if (ptrace(PTRACE_SEIZE, pid, NULL, TRACE_OPTIONS)) {
		int error = errno;

		close(ends[0]);
		waitpid(pid, NULL, 0);
		die_system(
			"cannot trace the command (%s): it has a tracer already, or a sandbox or "
			"kernel.yama.ptrace_scope forbids ptrace; " ADVICE_USE_PERF,
			strerror(error));
	}
	send(ends[0], "", 1, MSG_NOSIGNAL);
	return (struct launch){.pid = pid, .channel = ends[0]};
}

int launch_release(struct launch *launch)
{
	int error = 0;

	recv(launch->channel, &error, sizeof(error), MSG_DONTWAIT);
	close(launch->channel);
	return error;
}

static pid_t tracer_of(pid_t tid)
{
	return (pid_t)tracee_number(tid, "status", "\nTracerPid:", 10);
}

/* Returns how many it has added. A thread that a seized one starts is ours already. */
static size_t seize_new_threads(struct roster *roster, pid_t pid, int *error)
{
	char *path = xasprintf("/proc/%d/task", pid);
	DIR *folder = opendir(path);
	size_t before = roster->threads.count;
	uint64_t tid;

	free(path);
	if (!folder)
		return 0;
	for (const struct dirent *entry; (entry = readdir(folder));) {
		if (!span_to_decimal(span_of(entry->d_name), &tid) ||
		    roster_find(roster, (pid_t)tid))
			continue;
		if (ptrace(PTRACE_SEIZE, (pid_t)tid, NULL, TRACE_OPTIONS))
			*error = errno;
		else
			roster_add(roster, (pid_t)tid, false);
	}
	closedir(folder);
	return roster->threads.count - before;
}

pid_t seize_process(struct roster *roster, pid_t pid)
{
	pid_t leader = (pid_t)tracee_number(pid, "status", "\nTgid:", 10);
	int error = ESRCH;

	if (!leader)
		die_system("there is no process %d", pid);
	if (tracee_is_32_bit(pid))
		die_system("process %d is a 32-bit program; " ADVICE_USE_PERF, pid);
	while (seize_new_threads(roster, leader, &error))
		;
	if (roster->threads.count)
		return leader;
	if (tracer_of(pid))
		die_system("cannot trace process %d: process %d is tracing it already", pid,
			   tracer_of(pid));
	die_system(
		"cannot trace process %d (%s): that takes its own user and kernel.yama.ptrace_scope=0, "
		"or CAP_SYS_PTRACE; start it under pa-record instead, or " ADVICE_USE_PERF,
		pid, strerror(error));
}
