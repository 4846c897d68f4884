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

/* --input-format, --input-files, --strict */
void stream_operand_options(struct settings *settings);
/* Those and --skip-bad */
void operand_options(struct settings *settings);
/* --fields, --maps */
void recording_options(struct settings *settings);
/* --map-binary, --allow-empty */
void mapping_options(struct settings *settings);
/* The last three groups, and the selection of samples */
void fold_options(struct settings *settings);
/* --period, --perf-map, --kallsyms */
void sample_options(struct settings *settings);

/* -b, --debug-binary, --module, --ignore-build-id */
void binary_options(struct settings *settings);
/* --symfs, --buildid-dir, --dwp */
void search_options(struct settings *settings);
/* --records, the last two groups, and those of operands */
void profile_options(struct settings *settings);
/* --max-mismatch */
void fit_options(struct settings *settings);
/* That, --all and -d */
void driver_options(struct settings *settings);

/* A setter, whose target is the settings: the peers' --pid, of which 0 is any process. */
void settings_set_pid(void *target, const char *value);

/* For a tool with one binary: the last -b and --debug-binary. No -b is a usage error. */
struct binary_paths settings_binary(const struct settings *settings);
