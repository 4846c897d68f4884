/* What the first lines of perf script's text show, whatever its columns turn out to be. */
#pragma once

#include "base/io/input.h"

enum {
	SAMPLES_WANTED = 48,
	RECORDS_WANTED = 8,
};

/* A line on which layouts are tried. */
struct witness {
	struct span text; /* a sample's line, or what stands before a record */
	bool is_record, opens_chain;
	bool has_time, has_event; /* words of that shape, which only those columns hold */
};

/* With no columns before them, blank lines are all that parts one call chain from the next. */
struct spacing {
	unsigned adjacent, parted; /* lines with no blank line before them, and with some */
	unsigned gaps_in_chains;   /* single blank lines where perf would have none */
	unsigned headless_chains;  /* after the two that perf leaves when it has no columns */
	/* The fewest and the most blank lines after a bare line. */
	unsigned narrowest, widest;
};

/* A bare line starts with a number: it is a frame without its tab, or a sample's ip or pid. */
struct evidence {
	struct witness lines[SAMPLES_WANTED + RECORDS_WANTED];
	unsigned count, samples, records, stacks, lone_stacks, frames, bare_lines;
	bool has_times, has_events; /* without which those layouts need no trial */
	unsigned stamped;	    /* samples with a time or an event */
	unsigned stamped_before_bare;
	struct spacing spacing;
	unsigned symbol_stacks, arrows, instructions, dumps; /* forms that cannot be used */
};

/* Looks at the start of `in` without consuming it. Returns how many bytes that took. */
size_t evidence_gather(struct input *in, struct evidence *evidence);

/* `next` is the first line after it that is not blank. */
struct witness witness_of(struct span line, struct span next);
