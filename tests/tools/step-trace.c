/*
 * step-trace PERIOD PROGRAM [ARGUMENT...]: stands in for `perf record -g -j any,u` and
 * `perf script --show-mmap-events -F ip,brstack` on a machine that cannot sample branches. It steps
 * through an x86-64 program from its entry point, and samples at every PERIODth taken branch.
 */
#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/io/input.h"
#include "binary/arch/x86.h"

enum {
	STACK_DEPTH = 16,
	CHAIN_DEPTH = 127,
	INT3 = 0xcc,
	/* Places in x86-64's user_regs_struct, which other hosts' headers lack. */
	RBP = 4,
	RIP = 16,
	REGISTERS = 27,
};

static pid_t child;
static uint64_t registers[REGISTERS];
static struct {
	uint64_t from, to;
} branches[STACK_DEPTH];
static uint64_t branch_count;

static bool peek(uint64_t address, uint64_t *word)
{
	errno = 0;
	*word = (uint64_t)ptrace(PTRACE_PEEKDATA, child, address, NULL);
	return !errno;
}

static void move_registers(enum __ptrace_request request)
{
	if (ptrace(request, child, NT_PRSTATUS, &(struct iovec){registers, sizeof(registers)}))
		die("cannot reach the registers: %s", strerror(errno));
}

/* False once the program has ended. */
static bool await_stop(void)
{
	int status;

	if (waitpid(child, &status, 0) < 0 || (WIFEXITED(status) && WEXITSTATUS(status)) ||
	    (!WIFEXITED(status) && (!WIFSTOPPED(status) || WSTOPSIG(status) != SIGTRAP)))
		die("the program failed");
	if (WIFSTOPPED(status))
		move_registers(PTRACE_GETREGSET);
	return WIFSTOPPED(status);
}

static void open_proc(struct input *in, const char *name)
{
	static char path[64];

	snprintf(path, sizeof(path), "/proc/%d/%s", child, name);
	input_open(in, path);
}

/* The dynamic loader runs at full speed. */
static void run_to_entry(void)
{
	Elf64_auxv_t item = {0};
	struct input in;
	uint64_t code;

	open_proc(&in, "auxv");
	while (input_read(&in, &item, sizeof(item)) && item.a_type != AT_ENTRY)
		;
	input_release(&in);
	peek(item.a_un.a_val, &code);
	ptrace(PTRACE_POKEDATA, child, item.a_un.a_val, (code & ~UINT64_C(0xff)) | INT3);
	ptrace(PTRACE_CONT, child, NULL, NULL);
	await_stop();
	ptrace(PTRACE_POKEDATA, child, item.a_un.a_val, code);
	registers[RIP]--;
	move_registers(PTRACE_SETREGSET);
}

/* 55d0c0a01000-55d0c0a02000 r-xp 00001000 fe:01 4242   /opt/demo/app */
static void print_mappings(void)
{
	uint64_t start, end, offset;
	struct input in;
	struct span line;

	open_proc(&in, "maps");
	while (input_line(&in, &line)) {
		const char *path = span_find(line, " /");

		if (path && span_take_hex(&line, &start) && span_take(&line, "-") &&
		    span_take_hex(&line, &end) && span_take(&line, " r-xp ") &&
		    span_take_hex(&line, &offset))
			printf("PERF_RECORD_MMAP2 1/1: [%#" PRIx64 "(%#" PRIx64 ") @ %#" PRIx64
			       " 00:00 1 0]: r-xp%.*s\n",
			       start, end - start, offset, (int)(line.end - path), path);
	}
	input_release(&in);
}

static void print_sample(void)
{
	uint64_t frame = registers[RBP], address = registers[RIP];
	int depth = 0;

	putchar('\n');
	do
		printf("\t%16" PRIx64 "\n", address);
	while (++depth < CHAIN_DEPTH && peek(frame + 8, &address) && peek(frame, &frame));
	for (uint64_t i = branch_count; i && branch_count - i < STACK_DEPTH; i--)
		printf(" %#" PRIx64 "/%#" PRIx64 "/P/-/-/0 ", branches[(i - 1) % STACK_DEPTH].from,
		       branches[(i - 1) % STACK_DEPTH].to);
	putchar('\n');
}

static bool was_taken_branch(uint64_t from, uint64_t to)
{
	uint64_t code[2];

	peek(from, &code[0]);
	peek(from + 8, &code[1]);
	struct instruction instruction = x86_decode((const uint8_t *)code, sizeof(code), from);

	return flow_is_branch(instruction.flow) &&
	       (!flow_is_conditional(instruction.flow) || to != from + instruction.length);
}

int main(int argc, char **argv)
{
	uint64_t period;

	program_name = "step-trace";
	if (argc < 3 || !span_to_decimal(span_of(argv[1]), &period) || !period)
		die_usage("give a period and a program");
	child = fork();
	if (!child) {
		ptrace(PTRACE_TRACEME, 0, NULL, NULL);
		execv(argv[2], argv + 2);
		_exit(127);
	}
	await_stop();
	ptrace(PTRACE_SETOPTIONS, child, NULL, PTRACE_O_EXITKILL);
	run_to_entry();
	print_mappings();
	for (uint64_t from = registers[RIP];
	     !ptrace(PTRACE_SINGLESTEP, child, NULL, NULL) && await_stop(); from = registers[RIP]) {
		if (!was_taken_branch(from, registers[RIP]))
			continue;
		branches[branch_count % STACK_DEPTH].from = from;
		branches[branch_count % STACK_DEPTH].to = registers[RIP];
		if (++branch_count % period == 0)
			print_sample();
	}
	return 0;
}
