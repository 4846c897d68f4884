/*
 * check-lookahead BRANCHES DEPTH GAP PROGRAM [ARGUMENT...]: looks DEPTH branches ahead of a
 * program, then single-steps it that far, and fails if the branches or the registers differ. In
 * between, the program runs freely for GAP microseconds. It ends after BRANCHES, or with the
 * program. With a GAP of 0, it begins where the program executes int3, and misses nothing.
 */
#include <inttypes.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include "binary/arch/x86.h"
#include "recorder/lookahead/lookahead.h"
#include "recorder/tracee.h"

static pid_t child;
static struct user_registers registers;
static uint64_t branches, stacks, full_stacks;

/* Runs the program to its next stop. False once it has ended. */
static bool proceed(enum __ptrace_request request, uint64_t microseconds)
{
	int status;

	ptrace(request, child, NULL, NULL);
	if (microseconds) {
		usleep(microseconds);
		ptrace(PTRACE_INTERRUPT, child, NULL, NULL);
	}
	if (waitpid(child, &status, 0) < 0 ||
	    (WIFSTOPPED(status) ? WSTOPSIG(status) != SIGTRAP : status))
		die("the program failed");
	return WIFSTOPPED(status) && tracee_get_registers(child, &registers);
}

static void start(char **command)
{
	cpu_set_t here;

	/* A step is three times as fast when both sides share a core. */
	CPU_ZERO(&here);
	CPU_SET(sched_getcpu(), &here);
	sched_setaffinity(0, sizeof(here), &here);
	child = fork();
	if (!child) {
		raise(SIGSTOP);
		execv(command[0], command);
		_exit(127);
	}
	waitpid(child, NULL, WUNTRACED);
	if (ptrace(PTRACE_SEIZE, child, NULL, PTRACE_O_EXITKILL | PTRACE_O_TRACEEXEC))
		die("cannot trace");
	kill(child, SIGCONT);
	for (int status; waitpid(child, &status, 0) > 0 && status >> 16 != PTRACE_EVENT_EXEC;)
		ptrace(PTRACE_CONT, child, NULL, NULL);
}

static struct instruction read_instruction(uint64_t address)
{
	uint8_t code[16];
	size_t size = sizeof(code);

	while (size && !tracee_read(child, address, code, size))
		size--;
	return x86_decode(code, size, address);
}

static struct taken_branch step_to_taken_branch(void)
{
	for (;;) {
		uint64_t from = registers.rip;
		struct instruction instruction = read_instruction(from);

		if (!proceed(PTRACE_SINGLESTEP, 0))
			die("the program ended before a branch that was foretold");
		if (flow_is_branch(instruction.flow) &&
		    (!flow_is_conditional(instruction.flow) ||
		     registers.rip != from + instruction.length))
			return (struct taken_branch){.from = from, .to = registers.rip};
	}
}

static void compare_registers(const struct cpu_state *foretold)
{
	static struct cpu_state real;

	tracee_get_cpu_state(child, &registers, &real);
	for (int gpr = 0; gpr < GPR_COUNT; gpr++)
		if (real.gpr[gpr] != foretold->gpr[gpr])
			die("at %#" PRIx64 ", register %d is %#" PRIx64 ", not %#" PRIx64, real.ip,
			    gpr, real.gpr[gpr], foretold->gpr[gpr]);
}

static void check_stack(struct lookahead *ahead, struct taken_branch *log, size_t depth)
{
	tracee_get_cpu_state(child, &registers, &ahead->box->cpu);
	lookahead_begin(ahead, &child);
	size_t count = lookahead_run(ahead, log, depth);

	for (const struct taken_branch *foretold = log; foretold < log + count; foretold++) {
		struct taken_branch real = step_to_taken_branch();

		if (real.from != foretold->from || real.to != foretold->to)
			die("the program went from %#" PRIx64 " to %#" PRIx64 ", not from %#" PRIx64
			    " to %#" PRIx64,
			    real.from, real.to, foretold->from, foretold->to);
	}
	if (count == depth)
		compare_registers(&ahead->box->cpu);
	while (ahead->end == END_INSTRUCTION && registers.rip != ahead->box->cpu.ip)
		if (!proceed(PTRACE_SINGLESTEP, 0))
			die("the program ended before an instruction that was foretold");
	branches += count;
	stacks++;
	full_stacks += count == depth;
}

int main(int argc, char **argv)
{
	uint64_t wanted, depth, gap;

	program_name = "check-lookahead";
	if (argc < 5 || !span_to_decimal(span_of(argv[1]), &wanted) ||
	    !span_to_decimal(span_of(argv[2]), &depth) || !span_to_decimal(span_of(argv[3]), &gap))
		die_usage("give the branches, the depth, the gap and a program");
	start(argv + 4);
	struct lookahead *ahead = lookahead_create(tracee_read_page);
	struct taken_branch *log = xcalloc(depth, sizeof(*log));
	bool is_alive = proceed(PTRACE_CONT, gap);

	while (is_alive && branches < wanted) {
		if (!tracee_is_waiting(&registers))
			check_stack(ahead, log, depth);
		if (gap)
			is_alive = proceed(PTRACE_CONT, gap);
		else if (ahead->end != END_NOT_YET)
			is_alive = proceed(PTRACE_SINGLESTEP, 0);
	}
	printf("%" PRIu64 " branches agree; %" PRIu64 " of %" PRIu64 " stacks are full\n", branches,
	       full_stacks, stacks);
	free(log);
	lookahead_destroy(ahead);
	return 0;
}
