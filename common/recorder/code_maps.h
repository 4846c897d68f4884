/*
 * Keeps a recording up to date on where a process has code. No system call is traced, so a change
 * is noticed when a look-ahead runs into code that was not there before.
 */
#pragma once

#include "recorder/lookahead/memory_copy.h"
#include "recorder/perf_writer.h"

/* Starts zeroed. */
struct code_maps {
	struct map pages;   /* the address of a page that has run, to the hash of its contents */
	struct map written; /* the hashes of the code's lines in /proc/PID/maps, when last read */
	uint64_t next_look;
};

/* Writes the mappings that are new. `copy` is of a thread that is still paused. */
void code_maps_update(struct code_maps *maps, const struct memory_copy *copy,
		      struct record_origin origin, struct perf_writer *writer);
/* Leaves it as new, which is right after an exec. */
void code_maps_release(struct code_maps *maps);
