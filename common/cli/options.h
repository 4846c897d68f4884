/* The options that several tools share, in groups, and the settings that they fill in. */
#pragma once

#include "aggregate/fold.h"
#include "cli/cli.h"
#include "resolve/match.h"

struct settings {
	struct fold_settings fold;
	struct resolve_settings resolve;
	bool unwinds; /* a recording with call chains, as pa-unwind does */
	bool all;
	const char *directory; /* for `all` */
};

#define SETTINGS_INIT                                                        \
	{                                                                    \
		.fold = FOLD_SETTINGS_INIT, .resolve = RESOLVE_SETTINGS_INIT \
	}

void stream_operand_options(
	struct settings *settings);		   /* --input-format, --input-files, --strict */
void operand_options(struct settings *settings);   /* those and --skip-bad */
void recording_options(struct settings *settings); /* --fields, --maps */
void mapping_options(struct settings *settings);   /* --map-binary, --allow-empty */
void fold_options(
	struct settings *settings); /* the last three groups, and the selection of samples */

void sample_options(struct settings *settings); /* --period, --perf-map, --kallsyms */

void binary_options(
	struct settings *settings); /* -b, --debug-binary, --module, --ignore-build-id */
void search_options(struct settings *settings);	 /* --symfs, --buildid-dir, --dwp */
void profile_options(struct settings *settings); /* --records, the last two groups, and operands' */
void fit_options(struct settings *settings);	 /* --max-mismatch */
void driver_options(struct settings *settings);	 /* that, --all and -d */

/* A setter, whose target is the settings: the peers' --pid, of which 0 is any process. */
void settings_set_pid(void *target, const char *value);

/* For the tools that take one binary: the last -b and the last --debug-binary. No -b is a usage
 * error. */
struct binary_paths settings_binary(const struct settings *settings);
