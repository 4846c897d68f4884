#include "recorder/tracee.h"

#include <elf.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <unistd.h>

enum {
	CODE_SEGMENT_64 = 0x33,
	/* Up to the end of AVX-512's state. AMX's would follow, and is three times as much. */
	XSAVE_USED_BYTES = 2688,
	FILE_BLOCK = 1 << 14,
};

bool tracee_get_registers(pid_t tid, struct user_registers *registers)
{
	struct iovec place = {.iov_base = registers, .iov_len = sizeof(*registers)};

	return !ptrace(PTRACE_GETREGSET, tid, NT_PRSTATUS, &place) &&
	       place.iov_len == sizeof(*registers) && registers->cs == CODE_SEGMENT_64;
}

bool tracee_set_registers(pid_t tid, const struct user_registers *registers)
{
	struct iovec place = {.iov_base = (void *)registers, .iov_len = sizeof(*registers)};

	return !ptrace(PTRACE_SETREGSET, tid, NT_PRSTATUS, &place);
}

bool tracee_get_cpu_state(pid_t tid, const struct user_registers *registers, struct cpu_state *cpu)
{
	const struct user_registers *r = registers;
	const uint64_t gpr[GPR_COUNT] = {r->rax, r->rcx, r->rdx, r->rbx, r->rsp, r->rbp,
					 r->rsi, r->rdi, r->r8,	 r->r9,	 r->r10, r->r11,
					 r->r12, r->r13, r->r14, r->r15};
	struct iovec place = {.iov_base = cpu->xsave, .iov_len = XSAVE_USED_BYTES};

	memcpy(cpu->gpr, gpr, sizeof(gpr));
	cpu->ip = r->rip;
	cpu->flags = r->eflags;
	cpu->fs_base = r->fs_base;
	cpu->gs_base = r->gs_base;
	return !ptrace(PTRACE_GETREGSET, tid, NT_X86_XSTATE, &place);
}

bool tracee_read(pid_t tid, uint64_t address, void *to, size_t size)
{
	struct iovec local = {.iov_base = to, .iov_len = size};
	struct iovec remote = {.iov_base = (void *)address, .iov_len = size};

	return process_vm_readv(tid, &local, 1, &remote, 1, 0) == (ssize_t)size;
}

bool tracee_read_page(void *tid, uint64_t address, uint8_t *to)
{
	return tracee_read(*(pid_t *)tid, address, to, PAGE_BYTES);
}

int tracee_open(pid_t tid, const char *name)
{
	char path[96];

	snprintf(path, sizeof(path), "/proc/%d/task/%d/%s", tid, tid, name);
	return open(path, O_RDONLY | O_CLOEXEC);
}

bool tracee_is_32_bit(pid_t tid)
{
	unsigned char start[EI_NIDENT];
	int fd = tracee_open(tid, "exe");

	if (fd < 0)
		return false;
	bool is_32_bit =
		read(fd, start, sizeof(start)) == sizeof(start) && start[EI_CLASS] == ELFCLASS32;

	close(fd);
	return is_32_bit;
}

bool tracee_read_file(pid_t tid, const char *name, struct buffer *text)
{
	int fd = tracee_open(tid, name);
	ssize_t size;

	text->count = 0;
	if (fd < 0)
		return false;
	while ((size = read(fd, buffer_reserve(text, FILE_BLOCK), FILE_BLOCK)) > 0)
		text->count += (size_t)size;
	close(fd);
	if (size < 0)
		text->count = 0;
	return text->count;
}

uint64_t tracee_number(pid_t tid, const char *name, const char *label, int base)
{
	struct buffer text = {0};
	const char *line =
		tracee_read_file(tid, name, &text) ? strstr(buffer_string(&text), label) : NULL;
	uint64_t number = line ? strtoull(line + strlen(label), NULL, base) : 0;

	buffer_release(&text);
	return number;
}
