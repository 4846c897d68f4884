/*
 * Runs a private copy of a paused thread forward, and notes the branches that it takes: those that
 * the thread itself is about to take. Nothing that the copy does reaches the program.
 */
#pragma once

#include "recorder/lookahead/code_cache.h"
#include "recorder/lookahead/memory_copy.h"

/* Why a copy went no further. */
enum lookahead_end {
	END_NOT_YET,
	END_INSTRUCTION, /* a system call, say, or cpuid */
	END_MEMORY,	 /* that cannot be read, or a limit on memory or work */
	END_FAULT,
	END_ESCAPE, /* see EXIT_ESCAPE */
};

struct lookahead {
	struct sandbox *box;
	struct code_cache cache;
	struct memory_copy memory;
	size_t steps_left;
	enum lookahead_end end;
};

/* The conditions of sandbox_create() apply. */
struct lookahead *lookahead_create(read_page_fn *read_page);
void lookahead_destroy(struct lookahead *ahead);

/* Starts a copy of the thread whose registers the caller has put in box->cpu. */
void lookahead_begin(struct lookahead *ahead, void *memory_source);
/* Runs on for `count` branches, or until `end` is set. Returns how many it has put in `log`. */
size_t lookahead_run(struct lookahead *ahead, struct taken_branch *log, size_t count);
/* The return addresses that frame pointers lead to from the newest branch, innermost first. */
size_t lookahead_callers(struct lookahead *ahead, uint64_t *callers, size_t limit);
