/*
 * The names that a runtime gives its JIT code in /tmp/perf-PID.map, each after a start and a size:
 *	7f31b40052c0 1a4 JS:*crunch /srv/app.js:5:16
 * Lines have no times, so where an address was used again the last line counts.
 */
#pragma once

#include "base/io/input.h"
#include "base/names.h"

struct jit_address {
	uint64_t address;
	const char *name; /* NULL until a line has it */
	bool is_doubtful; /* an earlier line gave it another name */
};

/* A question to a perf map. It starts zeroed, but for the addresses. */
struct jit_lookup {
	ARRAY(struct jit_address) wanted; /* in order */
	struct names names;
	uint64_t lines, broken_lines;
};

/* Keeps only the names that are wanted, since a map can run to gigabytes. */
void perf_map_read(struct jit_lookup *lookup, struct input *in);
void jit_lookup_release(struct jit_lookup *lookup);
