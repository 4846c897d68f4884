/* Records branch stacks without the hardware: pauses running threads, and looks ahead of them. */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

enum {
	DEPTH_LIMIT = 1 << 16,
};

/* What a command would have had from its parent, with no recorder in between. */
struct inherited_signals {
	sigset_t blocked, ignored;
};

struct record_settings {
	char **command; /* or NULL, to attach to `pid` */
	pid_t pid;
	double seconds;	 /* after which to leave `pid`, or 0 */
	double overhead; /* in percent */
	uint64_t depth;
	bool has_chains;
	struct inherited_signals signals;
};

struct record_totals {
	uint64_t stacks, entries;
	uint64_t lookaheads, short_lookaheads; /* the latter have given less than the depth */
	bool met_unreadable_memory;
	uint64_t processes, threads; /* that have stacks */
	bool met_32_bit_code;
	double seconds;
	int exec_error;	 /* an errno, if the command could not be run */
	int wait_status; /* the command's */
};

/* To be called before anything changes them. */
void inherited_signals_capture(struct inherited_signals *signals);

/* Writes perf.data to `out`. If that is stdout, a command's stdout goes to stderr. */
struct record_totals record(const struct record_settings *settings, FILE *out);
