#include "recorder/broken_call.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/uio.h>
#include <sys/xattr.h>

#include "recorder/clock.h"

/* x86-64's numbers, which the headers of other machines lack. */
enum system_call {
	CALL_READ = 0,
	CALL_WRITE = 1,
	CALL_READV = 19,
	CALL_WRITEV = 20,
	CALL_SENDFILE = 40,
	CALL_CONNECT = 42,
	CALL_ACCEPT = 43,
	CALL_SENDTO = 44,
	CALL_RECVFROM = 45,
	CALL_SENDMSG = 46,
	CALL_RECVMSG = 47,
	CALL_SEMOP = 65,
	CALL_SIGTIMEDWAIT = 128,
	CALL_IO_GETEVENTS = 208,
	CALL_SEMTIMEDOP = 220,
	CALL_EPOLL_WAIT = 232,
	CALL_SPLICE = 275,
	CALL_EPOLL_PWAIT = 281,
	CALL_ACCEPT4 = 288,
	CALL_RECVMMSG = 299,
	CALL_SENDMMSG = 307,
	CALL_GETRANDOM = 318,
	CALL_IO_URING_ENTER = 426,
	CALL_EPOLL_PWAIT2 = 441,
};

enum {
	SYSCALL_OPCODE = 0x050f, /* as a little-endian word */
	LONGEST_TRANSFER = 0x7ffff000,
	MEMORY_DEVICES = 1,	 /* the major number of /dev/zero and /dev/urandom */
	LAST_ENDLESS_DEVICE = 9, /* a minor number; /dev/kmsg, which reads by lines, is past it */
};

static bool has_failed_with(const struct user_registers *registers, int error)
{
	return (int64_t)registers->rax == -error;
}

/* Waits. */

/* These fail with EINTR after a mere stop; those on sockets only with a timeout. */
static bool is_wait(uint64_t number)
{
	static const enum system_call waits[] = {
		CALL_READ,	   CALL_WRITE,		CALL_READV,	   CALL_WRITEV,
		CALL_SENDFILE,	   CALL_CONNECT,	CALL_ACCEPT,	   CALL_SENDTO,
		CALL_RECVFROM,	   CALL_SENDMSG,	CALL_RECVMSG,	   CALL_SEMOP,
		CALL_SIGTIMEDWAIT, CALL_IO_GETEVENTS,	CALL_SEMTIMEDOP,   CALL_EPOLL_WAIT,
		CALL_SPLICE,	   CALL_EPOLL_PWAIT,	CALL_ACCEPT4,	   CALL_RECVMMSG,
		CALL_SENDMMSG,	   CALL_IO_URING_ENTER, CALL_EPOLL_PWAIT2,
	};

	for (size_t i = 0; i < COUNT_OF(waits); i++)
		if (number == waits[i])
			return true;
	return false;
}

static uint64_t deadline_from_timespec(pid_t tid, uint64_t address)
{
	uint64_t time[2];

	if (!tracee_read(tid, address, time, sizeof(time)) || time[0] > INT32_MAX)
		return NEVER;
	return clock_now() + time[0] * SECOND + time[1] % SECOND;
}

/* When the call would time out if it began now. */
static uint64_t deadline_of(pid_t tid, const struct user_registers *call)
{
	switch (call->orig_rax) {
	case CALL_EPOLL_WAIT:
	case CALL_EPOLL_PWAIT:
		return (int)call->r10 < 0 ? NEVER : clock_now() + (uint32_t)call->r10 * MILLISECOND;
	case CALL_EPOLL_PWAIT2:
	case CALL_SEMTIMEDOP:
		return deadline_from_timespec(tid, call->r10);
	case CALL_SIGTIMEDWAIT:
		return deadline_from_timespec(tid, call->rdx);
	case CALL_IO_GETEVENTS:
		return deadline_from_timespec(tid, call->r8);
	default:
		return NEVER;
	}
}

/* A restart begins the timeout anew. Without the deadline, frequent signals would put it off. */
static void restart_wait(struct broken_call *call, pid_t tid, struct user_registers *registers)
{
	uint64_t number = registers->orig_rax;

	if (call->mending != MENDING_WAIT)
		call->deadline = deadline_of(tid, registers);
	if (clock_now() < call->deadline) {
		registers->rax = (uint64_t)-ERESTARTNOHAND;
		call->mending = call->deadline == NEVER ? MENDING_NOTHING : MENDING_WAIT;
	} else {
		registers->rax =
			number == CALL_SIGTIMEDWAIT || number == CALL_SEMTIMEDOP ? -EAGAIN : 0;
		call->mending = MENDING_NOTHING;
	}
	tracee_set_registers(tid, registers);
}

/* Transfers. */

/* Aims `rest` at what follows the first `done` bytes of `count` iovecs, within one of them. */
static bool skip_vectors(pid_t tid, uint64_t vectors, uint64_t count, uint64_t done,
			 struct user_registers *rest)
{
	uint64_t vector[2];

	for (uint64_t i = 0; i < MIN(count, UIO_MAXIOV); i++) {
		if (!tracee_read(tid, vectors + i * sizeof(vector), vector, sizeof(vector)))
			return false;
		if (done < vector[1]) {
			rest->rsi = vector[0] + done;
			rest->rdx = vector[1] - done;
			return true;
		}
		done -= vector[1];
	}
	return false;
}

static bool skip_bytes(uint64_t *pointer, uint64_t *size, uint64_t done)
{
	bool is_short = done < *size;

	*pointer += done;
	*size -= done;
	return is_short;
}

/* Sets up the call that goes on where `call` has ended. False if that one was not cut short. */
static bool plan_rest(pid_t tid, const struct user_registers *call, struct user_registers *rest)
{
	uint64_t done = call->rax;
	struct msghdr message;

	*rest = *call;
	rest->rax = call->orig_rax;
	switch (call->orig_rax) {
	case CALL_GETRANDOM:
		return skip_bytes(&rest->rdi, &rest->rsi, done);
	case CALL_READ:
	case CALL_WRITE:
	case CALL_SENDTO:
	case CALL_RECVFROM:
		return skip_bytes(&rest->rsi, &rest->rdx, done);
	case CALL_WRITEV:
		rest->rax = CALL_WRITE;
		return skip_vectors(tid, call->rsi, call->rdx, done, rest);
	case CALL_SENDMSG:
		rest->rax = CALL_SENDTO;
		rest->r10 = call->rdx;
		rest->r8 = rest->r9 = 0;
		return tracee_read(tid, call->rsi, &message, sizeof(message)) &&
		       skip_vectors(tid, (uintptr_t)message.msg_iov, message.msg_iovlen, done,
				    rest);
	default:
		return false;
	}
}

static bool is_stream_socket(const char *path)
{
	char protocol[32] = "";

	return getxattr(path, "system.sockprotoname", protocol, sizeof(protocol) - 1) > 0 &&
	       (strstr(protocol, "TCP") || strstr(protocol, "STREAM"));
}

/* Left alone, the call would have gone on to its last byte. `rest` has its number in rax. */
static bool moves_all_or_fails(pid_t tid, const struct user_registers *rest)
{
	char path[64], info[32];
	struct stat file;

	if (rest->rax == CALL_GETRANDOM)
		return true;
	snprintf(path, sizeof(path), "/proc/%d/fd/%d", tid, (int)rest->rdi);
	snprintf(info, sizeof(info), "fdinfo/%d", (int)rest->rdi);
	if (stat(path, &file))
		return false;
	if (rest->rax == CALL_READ)
		return S_ISCHR(file.st_mode) && major(file.st_rdev) == MEMORY_DEVICES &&
		       minor(file.st_rdev) <= LAST_ENDLESS_DEVICE;
	if (S_ISREG(file.st_mode) || tracee_number(tid, info, "\nflags:", 8) & O_NONBLOCK)
		return false;
	if (rest->rax == CALL_RECVFROM)
		return (rest->r10 & (MSG_WAITALL | MSG_PEEK | MSG_DONTWAIT)) == MSG_WAITALL &&
		       is_stream_socket(path);
	return rest->rax == CALL_WRITE || !(rest->r10 & MSG_DONTWAIT);
}

static bool is_short_transfer(pid_t tid, const struct user_registers *call,
			      struct user_registers *rest)
{
	return call->rax > 0 && call->rax < LONGEST_TRANSFER && plan_rest(tid, call, rest) &&
	       moves_all_or_fails(tid, rest);
}

/* Sends the thread back to its syscall instruction, with our registers. */
static void resume_transfer(struct broken_call *call, pid_t tid,
			    const struct user_registers *original, struct user_registers *rest)
{
	rest->rip -= sizeof(uint16_t);
	rest->orig_rax = UINT64_MAX;
	call->original = *original;
	call->mending = MENDING_TRANSFER;
	tracee_set_registers(tid, rest);
}

/* Adds the result of our call to the program's. True if there may be more to do. */
static bool add_to_transfer(struct broken_call *call, pid_t tid, const struct user_registers *ours)
{
	bool has_moved = (int64_t)ours->rax > 0;
	bool may_go_on =
		has_moved || has_failed_with(ours, EINTR) || has_failed_with(ours, ERESTARTSYS);

	if (has_moved)
		call->original.rax += ours->rax;
	/* The program will meet an error again in its next call. No later stop is to retry. */
	if (!may_go_on)
		call->original.orig_rax = UINT64_MAX;
	broken_call_abandon(call, tid);
	return may_go_on;
}

/* Stops. */

void broken_call_abandon(struct broken_call *call, pid_t tid)
{
	if (call->mending == MENDING_TRANSFER)
		tracee_set_registers(tid, &call->original);
	call->mending = MENDING_NOTHING;
	call->has_entered = false;
}

/* A handler would have broken the call in any case. And int $0x80 has other numbers. */
static bool is_ours_to_mend(pid_t tid, const struct user_registers *call, int signal)
{
	uint16_t opcode;

	if (signal && tracee_number(tid, "status", "\nSigCgt:", 16) >> (signal - 1) & 1)
		return false;
	return tracee_read(tid, call->rip - sizeof(opcode), &opcode, sizeof(opcode)) &&
	       opcode == SYSCALL_OPCODE;
}

void broken_call_mend(struct broken_call *call, pid_t tid, int signal, bool may_add_calls)
{
	struct user_registers registers, rest;

	if (call->mending == MENDING_TRANSFER)
		broken_call_abandon(call, tid);
	if (!tracee_get_registers(tid, &registers))
		return;
	bool is_broken_wait =
		is_wait(registers.orig_rax) &&
		(has_failed_with(&registers, EINTR) || has_failed_with(&registers, ERESTARTNOHAND));

	if (is_broken_wait && is_ours_to_mend(tid, &registers, signal))
		restart_wait(call, tid, &registers);
	else if (may_add_calls && is_short_transfer(tid, &registers, &rest) &&
		 is_ours_to_mend(tid, &registers, signal))
		resume_transfer(call, tid, &registers, &rest);
	else
		broken_call_abandon(call, tid);
}

bool broken_call_follow(struct broken_call *call, pid_t tid)
{
	struct user_registers registers;

	call->has_entered = !call->has_entered;
	if (call->has_entered || !tracee_get_registers(tid, &registers))
		return false;
	if (call->mending == MENDING_TRANSFER)
		return add_to_transfer(call, tid, &registers);
	if (has_failed_with(&registers, EINTR))
		return true;
	broken_call_abandon(call, tid);
	return false;
}
