/* Tells what an input holds. */
#pragma once

#include "base/cli.h"
#include "base/input.h"

enum format {
	FORMAT_UNKNOWN,
	FORMAT_SCRIPT,	  /* perf script's text */
	FORMAT_PERF_DATA, /* perf record's file, pipe or folder */
	FORMAT_PERFTEXT,  /* perf2bolt's container of saved text */
	FORMAT_STREAM,	  /* from pa-split and pa-mmap */
	FORMAT_PROFGEN,	  /* llvm-profgen's stacks */
	FORMAT_COUNTED,
	FORMAT_PREAGG, /* BOLT's pre-aggregated text */
	FORMAT_FDATA,
	FORMAT_IDS, /* perf buildid-list */
};

/* --input-format; FORMAT_UNKNOWN is "auto". */
extern struct cli_choice format_choice;

/*
 * The format that was chosen, or that the first lines show, or else `likeliest`. Dies on input
 * that is empty or not text.
 */
enum format format_of(struct input *in, enum format likeliest);
/* The same, whatever was chosen, for inputs that are not operands. */
enum format format_recognize(struct input *in, enum format likeliest);
/* For messages: "a counted profile". */
const char *format_description(enum format format);

static inline bool format_has_samples(enum format format)
{
	return format >= FORMAT_SCRIPT && format <= FORMAT_PROFGEN;
}
