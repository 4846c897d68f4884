#include <errno.h>
#include <inttypes.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/io/output.h"
#include "base/timing.h"
#include "cli/cli.h"
#include "recorder/recorder.h"

enum {
	COMMAND_OVERHEAD = 100,
	SERVICE_OVERHEAD = 3,
	DEPTH_STEP = 2048,
	OVERHEAD_PER_DEPTH_STEP = 6,
	/* As shells have them. */
	STATUS_CANNOT_RUN = 126,
	STATUS_NOT_FOUND = 127,
	STATUS_SIGNALLED = 128,
};

static struct record_settings settings;

static void set_overhead(void *target, const char *value)
{
	*(double *)target =
		cli_number_between(value, "%", 0.01, 1000, "a percentage from 0.01 to 1000");
}

static void set_duration(void *target, const char *value)
{
	*(double *)target = cli_number_between(value, "s", 1e-3, 1e9, "a number of seconds");
}

static void set_depth(void *target, const char *value)
{
	uint64_t *depth = target;

	if (!span_to_decimal(span_of(value), depth) || *depth < 2 || *depth > DEPTH_LIMIT)
		cli_reject(value, "a number of branches from 2 to 65536");
}

static void set_pid(void *target, const char *value)
{
	uint64_t pid;

	if (!span_to_decimal(span_of(value), &pid) || !pid || pid > INT32_MAX)
		cli_reject(value, "a process id");
	*(pid_t *)target = (pid_t)pid;
}

static const struct cli_option options[] = {
	{0, "overhead", "PERCENT", set_overhead, &settings.overhead,
	 "the slowdown to aim at (default: 100, or 3 with -p)"},
	{0, "depth", "N", set_depth, &settings.depth,
	 "branches to note at each pause (default: 2048 to 32768)"},
	{'g', "call-graph", NULL, cli_set_flag, &settings.has_chains,
	 "add call chains, from frame pointers"},
	{'p', "pid", "PID", set_pid, &settings.pid,
	 "record a running process, and leave it running"},
	{0, "duration", "SECONDS", set_duration, &settings.seconds,
	 "with -p: end after this time, not only at Ctrl-C"},
	{0},
};

static const struct cli cli = {
	.name = "pa-record",
	.synopsis = "[OPTION]... (-- COMMAND... | -p PID)",
	.summary =
		"Record branch stacks as perf.data, on an x86-64 machine that cannot sample them.",
	.example = "pa-record -- ./app | pa-emit -b app >app.fdata",
	.options = options,
	.syntax = SYNTAX_COMMAND,
};

/*
 * On a large compiler, depth 32768 gives three times the branches of 2048 in the same time. But a
 * pause then takes 3 ms, which a service that asks for little overhead would feel.
 */
static uint64_t default_depth(double overhead)
{
	uint64_t steps = (uint64_t)MIN(overhead, COMMAND_OVERHEAD) / OVERHEAD_PER_DEPTH_STEP;

	return DEPTH_STEP * MAX(steps, 1);
}

static void settle_target(char **operands)
{
	if (*operands && settings.pid)
		die_usage("give a command or -p, not both");
	if (!*operands && !settings.pid)
		die_usage("give a command after --, or a running process with -p");
	if (settings.seconds && !settings.pid)
		die_usage("--duration goes with -p");
	settings.command = *operands ? operands : NULL;
	if (!settings.overhead)
		settings.overhead = settings.pid ? SERVICE_OVERHEAD : COMMAND_OVERHEAD;
	if (!settings.depth)
		settings.depth = default_depth(settings.overhead);
}

static const char *why_nothing(const struct record_totals *totals)
{
	if (totals->met_32_bit_code)
		return "32-bit programs cannot be recorded";
	if (totals->met_unreadable_memory)
		return "the program's memory may not be read";
	return "no thread was found running its own code; record for longer, or raise --overhead";
}

static void summarise(const struct record_totals *totals)
{
	if (!totals->stacks) {
		warning("recorded no branches: %s", why_nothing(totals));
		return;
	}
	note("recorded %" PRIu64 " branches in %" PRIu64 " stack%s from %" PRIu64
	     " thread%s of %" PRIu64 " process%s in %.2f s; %" PRIu64 " of %" PRIu64
	     " look-aheads ended early%s",
	     totals->entries, totals->stacks, plural(totals->stacks), totals->threads,
	     plural(totals->threads), totals->processes, totals->processes == 1 ? "" : "es",
	     totals->seconds, totals->short_lookaheads, totals->lookaheads,
	     totals->met_32_bit_code ? "; 32-bit programs were left out" : "");
}

static int pass_on(int wait_status)
{
	if (!WIFSIGNALED(wait_status))
		return WEXITSTATUS(wait_status);
	/* A shell script ends at Ctrl-C only if its command dies of it. */
	if (WTERMSIG(wait_status) == SIGINT) {
		sigset_t none;

		sigemptyset(&none);
		raise(SIGINT);
		sigprocmask(SIG_SETMASK, &none, NULL);
	}
	return STATUS_SIGNALLED + WTERMSIG(wait_status);
}

int main(int argc, char **argv)
{
	inherited_signals_capture(&settings.signals);
	settle_target(cli_parse(&cli, argc, argv));
	if (isatty(output_descriptor(cli_output())))
		die_usage(
			"a recording is not for a terminal; give -o FILE, or pipe it into a tool");
	timing_phase("record");
	struct record_totals totals = record(&settings, cli_output());

	if (totals.exec_error) {
		fprintf(stderr, "%s: cannot run '%s': %s\n", program_name,
			printable(settings.command[0]), strerror(totals.exec_error));
		return totals.exec_error == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN;
	}
	if (!totals.stacks && settings.pid)
		die("recorded no branches: %s", why_nothing(&totals));
	cli_finish();
	summarise(&totals);
	return pass_on(totals.wait_status);
}
