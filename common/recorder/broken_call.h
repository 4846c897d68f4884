/*
 * Mends the system calls that tracing breaks. To the kernel, a tracer's interrupt is a signal, and
 * so is, in a traced process, a signal that is ignored. Most calls then restart unseen. But a few
 * fail with EINTR, and a long write returns early.
 */
#pragma once

#include "recorder/tracee.h"

enum mending {
	MENDING_NOTHING,
	MENDING_WAIT,	  /* it has been restarted, but is to end at its first deadline */
	MENDING_TRANSFER, /* the thread is making a call of ours, for the rest of the bytes */
};

/* One for each thread. It starts zeroed. */
struct broken_call {
	/* While it is not MENDING_NOTHING, the thread must be resumed with PTRACE_SYSCALL. */
	enum mending mending;
	bool has_entered;		/* the call, so that the next such stop is at its end */
	uint64_t deadline;		/* of a wait: the tracer then interrupts the thread */
	struct user_registers original; /* of a transfer: what the program is to find */
};

/*
 * For a stop on the way out of the kernel. `signal` is about to be delivered, or is 0. A transfer
 * is finished only if `may_add_calls`; its thread must then die with the tracer, should that die.
 */
void broken_call_mend(struct broken_call *call, pid_t tid, int signal, bool may_add_calls);
/* For a system call stop. If true, the tracer must interrupt the thread, and mend at that stop. */
bool broken_call_follow(struct broken_call *call, pid_t tid);
/* Leaves the call as the kernel had left it. */
void broken_call_abandon(struct broken_call *call, pid_t tid);
