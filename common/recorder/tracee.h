/* The registers and memory of a traced thread, and what /proc says of it. */
#pragma once

#include <errno.h>
#include <sys/types.h>

#include "base/buffer.h"
#include "recorder/lookahead/sandbox.h"

/* Results that the kernel keeps to itself, and turns into a restart or into EINTR. */
enum {
	ERESTARTSYS = 512,
	ERESTARTNOHAND = 514, /* EINTR only if a signal handler runs */
	ERESTART_RESTARTBLOCK = 516,
};

/* x86-64's user_regs_struct, which the headers of other machines lack. */
struct user_registers {
	uint64_t r15, r14, r13, r12, rbp, rbx, r11, r10, r9, r8, rax, rcx, rdx, rsi, rdi;
	uint64_t orig_rax; /* the number of the system call that it is in, or -1 */
	uint64_t rip, cs, eflags, rsp, ss, fs_base, gs_base, ds, es, fs, gs;
};

/* These three need a stopped thread. False if it has been killed, or runs 32-bit code. */
bool tracee_get_registers(pid_t tid, struct user_registers *registers);
bool tracee_set_registers(pid_t tid, const struct user_registers *registers);
bool tracee_get_cpu_state(pid_t tid, const struct user_registers *registers, struct cpu_state *cpu);

/* The stop has broken into a system call, so that the next instruction may well be that again. */
static inline bool tracee_is_waiting(const struct user_registers *registers)
{
	int64_t error = (int64_t)-registers->rax;

	return (int64_t)registers->orig_rax >= 0 &&
	       (error == EINTR || (error >= ERESTARTSYS && error <= ERESTART_RESTARTBLOCK));
}

/* False unless all of it can be read. */
bool tracee_read(pid_t tid, uint64_t address, void *to, size_t size);
/* A read_page_fn, whose source points to a tid. */
bool tracee_read_page(void *tid, uint64_t address, uint8_t *to);

/* Its program is a 32-bit one, whose code and system calls we do not know. */
bool tracee_is_32_bit(pid_t tid);
/* Opens /proc/TID/task/TID/NAME, or returns -1. */
int tracee_open(pid_t tid, const char *name);
/* Replaces `text` with that file. False, with `text` empty, if it cannot be read. */
bool tracee_read_file(pid_t tid, const char *name, struct buffer *text);
/* The number after `label`, which starts with a newline, in such a file as "status"; or 0. */
uint64_t tracee_number(pid_t tid, const char *name, const char *label, int base);
