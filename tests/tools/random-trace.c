/*
 * Invents an execution from a seed, and prints it as perf script would or as the branches and
 * ranges that it holds. The second is counted here from modules and offsets, before any address
 * or line exists, so it is independent of the readers and folds that it checks.
 *
 * Usage: random-trace SEED SAMPLES FIELDS|--expect
 */
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
	MODULES = 3,
	PROCESSES = 5,
	DEPTH = 32,
	TEXT_OFFSET = 0x1000,
	TEXT_SIZE = 0x4000,
	KERNEL = -1,
	JIT = -2,
};

struct named_address {
	int module;
	uint64_t offset;
};

struct branch {
	struct named_address from, to;
	bool mispredicted, wrong_path;
};

struct process {
	int pid, tid;
	uint64_t bases[MODULES];
	const char *comm;
};

static const char *const paths[MODULES] = {"/opt/demo/app", "/opt/my lib (v2)/libwork.so",
					   "/usr/lib/libc.so.6"};
static const char *const labels[MODULES] = {"app", "libwork.so", "libc.so.6"};
static const char *const comms[] = {"app", "app 2", "77 1/2 [3] 4:", "12345", "0x1/0x2/P/-/-/0"};
static const char *const tails[] = {"", "/", "//-", "/COND/-", "/IND_CALL/NON_SPEC_CORRECT_PATH"};

static struct process processes[PROCESSES];
static uint64_t state, clock_us = 8100000000;
static const char *fields;
static bool expecting;
static int next_pid = 4242, width;

static uint64_t below(uint64_t limit)
{
	state = state * 6364136223846793005 + 1442695040888963407;
	return (state >> 24) % limit;
}

static bool has(const char *field)
{
	size_t length = strlen(field);

	for (const char *at = strstr(fields, field); at; at = strstr(at + 1, field))
		if ((at == fields || at[-1] == ',') && (!at[length] || at[length] == ','))
			return true;
	return false;
}

static void print_prefix(const struct process *process, int tid)
{
	clock_us += 250;
	if (has("comm"))
		printf(has("chain") ? "%s " : "%16s ", process->comm);
	if (has("pid") && has("tid"))
		printf("%*d/%-*d ", width, process->pid, width, tid);
	else if (has("pid") || has("tid"))
		printf("%*d ", width, has("pid") ? process->pid : tid);
	if (has("cpu"))
		printf("[%03d] ", tid % 4);
	if (has("time"))
		printf("%5" PRIu64 ".%06" PRIu64 ": ", clock_us / 1000000, clock_us % 1000000);
}

static void map_module(struct process *process, int module)
{
	static const uint64_t areas[MODULES] = {0x400000, 0x7f3a00000000, 0x7f4b00000000};

	process->bases[module] = areas[module] + 0x10000 * below(module ? 4096 : 8);
	if (expecting)
		return;
	print_prefix(process, process->pid);
	printf("PERF_RECORD_MMAP2 %d/%d: [%#" PRIx64 "(%#x) @ %#x 08:02 %d 0]: r-xp %s\n",
	       process->pid, process->pid, process->bases[module] + TEXT_OFFSET, TEXT_SIZE,
	       TEXT_OFFSET, 100 + module, paths[module]);
}

static void print_family(const struct process *teller, const char *record, int pid, int tid)
{
	if (expecting)
		return;
	print_prefix(teller, teller->pid);
	printf("PERF_RECORD_%s(%d:%d):(%d:%d)\n", record, pid, tid, teller->pid, teller->pid);
}

static void exec_program(struct process *process)
{
	process->comm = comms[below(sizeof(comms) / sizeof(*comms))];
	if (!expecting) {
		print_prefix(process, process->pid);
		printf("PERF_RECORD_COMM exec: %s:%d/%d\n", process->comm, process->pid,
		       process->pid);
	}
	for (int module = 0; module < MODULES; module++)
		map_module(process, module);
	process->tid = next_pid++;
	print_family(process, "FORK", process->pid, process->tid);
}

/* A process ends, and a fork of another takes its place, at times with the same pid. */
static void replace_process(struct process *process, const struct process *parent)
{
	int pid = below(3) ? next_pid++ : process->pid;

	print_family(process, "EXIT", process->pid, process->tid);
	print_family(process, "EXIT", process->pid, process->pid);
	*process = *parent;
	process->pid = process->tid = pid;
	print_family(parent, "FORK", pid, pid);
	if (below(2))
		exec_program(process);
}

static struct named_address random_place(void)
{
	uint64_t roll = below(40);
	int module = roll == 0 ? KERNEL : roll == 1 ? JIT : roll < 30 ? 0 : (int)(roll % MODULES);

	return (struct named_address){module, TEXT_OFFSET + 0x100 * below(TEXT_SIZE / 0x100)};
}

static void print_place(const struct named_address *place)
{
	if (place->module < 0)
		printf("?");
	else
		printf("%s+%" PRIx64, labels[place->module], place->offset);
}

static void print_expected(const struct branch *stack, size_t depth)
{
	const struct branch *newer = NULL;

	for (const struct branch *branch = stack; branch < stack + depth; branch++) {
		if (branch->wrong_path || branch->from.module == KERNEL ||
		    branch->to.module == KERNEL)
			continue;
		if (branch->from.module >= 0 || branch->to.module >= 0) {
			printf("B ");
			print_place(&branch->from);
			printf(" -> ");
			print_place(&branch->to);
			printf(" 1 %d\n", branch->mispredicted);
		}
		if (newer && branch->to.module >= 0 && newer->from.module == branch->to.module &&
		    newer->from.offset >= branch->to.offset) {
			printf("R ");
			print_place(&branch->to);
			printf("..%" PRIx64 " 1\n", newer->from.offset);
		}
		newer = branch;
	}
}

static uint64_t address_of(const struct process *process, const struct named_address *place)
{
	if (place->module >= 0)
		return process->bases[place->module] + place->offset;
	return (place->module == KERNEL ? 0xffffffff9a000000 : 0x7e0000000000) + place->offset;
}

static void print_end(const struct process *process, const struct named_address *place)
{
	printf("%#" PRIx64, address_of(process, place));
	if (has("dso"))
		printf("%s(%s)", width == 7 ? " " : "",
		       place->module < 0 ? "[unknown]" : paths[place->module]);
}

static void print_sample(const struct process *process, const struct branch *stack, size_t depth,
			 uint64_t style)
{
	uint64_t ip = process->bases[0] + TEXT_OFFSET + style % 0x1000;

	print_prefix(process, style % 2 ? process->pid : process->tid);
	if (has("period"))
		printf("%10d ", 100003);
	if (has("event"))
		printf("cpu/event=0xc4,umask=0x20/upp: ");
	if (has("ip"))
		printf(has("chain") ? "\n\t%16" PRIx64 : " %16" PRIx64, ip);
	if (has("sym"))
		printf(" operator/(Vec const&, Vec const&)+0x18");
	if (has("chain"))
		printf("\n");
	for (const struct branch *branch = stack; branch < stack + depth; branch++) {
		printf(" ");
		print_end(process, &branch->from);
		printf("/");
		print_end(process, &branch->to);
		printf("/%c/-/-/%" PRIu64 "%s ", branch->mispredicted ? 'M' : 'P', style >> 20,
		       branch->wrong_path ? "/COND/SPEC_WRONG_PATH" : tails[style % 5]);
	}
	printf("\n");
}

static void take_sample(const struct process *process)
{
	struct branch stack[DEPTH];
	size_t depth = below(10) ? below(DEPTH + 1) : 0;
	uint64_t style = below(UINT64_C(1) << (20 + below(17)));

	for (size_t i = 0; i < depth; i++) {
		stack[i].from = random_place();
		stack[i].to = random_place();
		stack[i].mispredicted = !below(5);
		stack[i].wrong_path = !below(50);
	}
	if (expecting)
		print_expected(stack, depth);
	else
		print_sample(process, stack, depth, style);
}

int main(int argc, char **argv)
{
	if (argc != 4) {
		fputs("usage: random-trace SEED SAMPLES FIELDS|--expect\n", stderr);
		return 2;
	}
	state = strtoull(argv[1], NULL, 10);
	fields = argv[3];
	expecting = !strcmp(fields, "--expect");
	width = below(2) ? 5 : 7;
	for (struct process *process = processes; process < processes + PROCESSES; process++) {
		process->pid = next_pid++;
		exec_program(process);
	}
	for (uint64_t samples = strtoull(argv[2], NULL, 10); samples--;) {
		uint64_t index = below(PROCESSES);

		if (!below(20))
			replace_process(&processes[index], &processes[(index + 1) % PROCESSES]);
		take_sample(&processes[index]);
	}
	return 0;
}
