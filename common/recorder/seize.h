/* Starts to trace a command, or a process that runs already. Both die if that is not allowed. */
#pragma once

#include <sys/ptrace.h>

#include "recorder/recorder.h"
#include "recorder/roster.h"

#define TRACE_OPTIONS                                                                          \
	(PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | PTRACE_O_TRACEEXEC | \
	 PTRACE_O_TRACESYSGOOD)

struct launch {
	pid_t pid;
	int channel;
};

/* The command is killed if the calling thread ends before it. */
struct launch launch_command(const struct record_settings *settings, bool stdout_is_taken);
/* Once the child has ended: why it could not run the command, as an errno, or 0. */
int launch_release(struct launch *launch);

/* Takes every thread of the process that `pid` is in, without stopping any. Returns its id. */
pid_t seize_process(struct roster *roster, pid_t pid);
