/* perf2bolt's command line, carried out by our folds and our fdata writer. */
#pragma once

#include "cli/options.h"
#include "format/output_formats.h"

struct perf2bolt {
	bool stands_in; /* under perf2bolt's own name */

	/* What the command line asks for. */
	struct settings settings;
	struct bolt_settings bolt;
	string_list recordings;
	const char *binary_path, *yaml_path, *itrace;
	bool is_plain, is_preaggregated, is_text, is_spe;
	bool drops_interrupts, filters_loads, writes_only_yaml, is_timed, is_dry_run;
	enum {
		LOADS_BY_DEFAULT,
		LOADS_WANTED,
		LOADS_UNWANTED
	} loads;

	/* What follows from it. */
	struct binary binary;
	bool reads_loads;
	char *llvm_bolt; /* NULL unless YAML is wanted */

	struct profile profile;
	struct output fdata;
};

/* `job` starts zeroed but for `stands_in`, and lasts until the exit, which frees it faster. */
int perf2bolt_main(struct perf2bolt *job, int argc, char **argv);

/* The rest is between the files of this folder. */
void perf2bolt_parse(struct perf2bolt *job, int argc, char **argv);
/* Prints commands that would do the job. */
void perf2bolt_print_commands(const struct perf2bolt *job);

/* Only perf can decode a hardware trace. The words end with NULL. Free `itrace`. */
struct decoding {
	const char *words[11];
	char *itrace;
} perf2bolt_decoding(const struct perf2bolt *job, const char *recording);

/* YAML holds hashes of LLVM's own view of each instruction, so BOLT has to write it. */
struct yaml_command {
	const char *words[12];
} perf2bolt_yaml_command(const struct perf2bolt *job, const char *profile, const char *yaml);
/* Whether that profile is pre-aggregated text, and not fdata: BOLT translates BAT itself. */
bool perf2bolt_yaml_needs_preagg(const struct perf2bolt *job);
