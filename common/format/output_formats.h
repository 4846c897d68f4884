/* The table of the formats that we write for a binary, and the back ends that work them out. */
#pragma once

#include <stdio.h>

#include "bolt/bolt_profile.h"
#include "layout/layout.h"
#include "sampleprof/generate.h"

/* One binary's profile on its way to a file. It starts zeroed but for the format and settings. */
struct output {
	const struct output_format *format;
	struct bolt_profile bolt;
	struct generator generator;
	struct layout layout;
};

struct back_end {
	/* What needs no profile. */
	void (*study)(struct output *output, struct binary *binary);
	/* Dies with the cause if there would be nothing to write. */
	void (*build)(struct output *output, struct resolved_profile *resolved,
		      enum record_type wanted);
};

struct output_format {
	const char *name, *suffix; /* for -f, and for the files of --all */
	const struct back_end *back_end;
	int product;	/* what the back end is to make: its own enum */
	unsigned takes; /* the set of the types of record that it can be made from */
	void (*write)(FILE *out, const struct output *output);
};

/* The formats of pa-emit and of pa-profgen. Each list has its default first, and {0} last. */
extern const struct output_format post_link_formats[], compiler_formats[];

/* The list must have it. */
const struct output_format *output_format_named(const struct output_format *formats,
						const char *name);

/* After the back end's study: checks that the profile fits, and works out what will be written. */
void output_build(struct output *output, struct resolved_profile *resolved,
		  const struct resolve_settings *settings);
/* Leaves it ready for another binary, even after a step died. */
void output_release(struct output *output);

void afdo_write(FILE *out, const struct output *output);
void autofdo_text_write(FILE *out, const struct output *output);
void callgraph_write(FILE *out, const struct output *output);
void counters_write(FILE *out, const struct output *output);
void extbinary_write(FILE *out, const struct output *output);
void fdata_write_output(FILE *out, const struct output *output);
void llvm_binary_write(FILE *out, const struct output *output);
void llvm_text_write(FILE *out, const struct output *output);
void order_write(FILE *out, const struct output *output);
void preagg_write(FILE *out, const struct output *output);
void preagg_legacy_write(FILE *out, const struct output *output);
void propeller_write(FILE *out, const struct output *output);

/* "main:3 @ leaf:2.1 @ square"; nothing for the root. */
void llvm_text_put_context(struct buffer *text, const struct function_samples *node);
