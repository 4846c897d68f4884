/* perf2bolt's options, and what they and the binary imply. */
#include "compat/perf2bolt.h"

#include <unistd.h>

#include "base/io/destination.h"
#include "base/io/mapped_file.h"
#include "base/io/search_path.h"
#include "base/timing.h"
#include "cli/llvm_syntax.h"
#include "format/operands.h"

enum {
	/* A perf.data names its events before or after the samples, within these many bytes. */
	PERF_DATA_HEAD = 4 << 20,
	PERF_DATA_TAIL = 32 << 20,
};

static void set_text(void *target, const char *value)
{
	struct perf2bolt *job = target;

	if (value && llvm_value_is_switch(value, &job->is_text))
		return;
	job->is_text = true;
	if (value)
		cli_add_string(&job->recordings, value);
}

static void set_loads(void *target, const char *value)
{
	((struct perf2bolt *)target)->loads = value ? LOADS_UNWANTED : LOADS_WANTED;
}

static void set_format(void *target, const char *value)
{
	static const char *const names[] = {"fdata", "yaml"};

	*(bool *)target = CLI_CHOOSE(value, names);
}

static void set_timed(void *target, const char *value)
{
	cli_set_flag(target, value);
	cli_set_timings(NULL, value);
}

static char **parse_options(struct perf2bolt *job, int argc, char **argv)
{
	struct selection *selection = &job->settings.fold.selection;
	const struct cli_option options[] = {
		{'p', "perfdata", "FILE", cli_add_string, &job->recordings,
		 "the recording (repeatable)"},
		{0, "ba", NULL, cli_set_flag, &job->is_plain,
		 "use plain samples, not branch stacks"},
		{0, "basic-events", NULL, cli_set_flag, &job->is_plain, "the same"},
		{0, "nl", NULL, cli_set_flag, &job->is_plain, "the same"},
		{0, "pa", NULL, cli_set_flag, &job->is_preaggregated,
		 "the recording is pre-aggregated text"},
		{0, "perfscript", "[FILE]", set_text, job,
		 "the recording is saved perf script text"},
		{0, "ps", "[FILE]", set_text, job, "the same"},
		{0, "itrace", "ARG", cli_set_string, &job->itrace,
		 "decode a hardware trace with perf script --itrace=ARG"},
		{0, "spe", NULL, cli_set_flag, &job->is_spe, "the recording is of Arm SPE"},
		{0, "pid", "PID", settings_set_pid, &job->settings, "use only this process"},
		{0, "max-samples", "N", cli_set_count, &selection->max_samples,
		 "stop after N samples"},
		{0, "ignore-build-id", NULL, cli_set_flag, &job->settings.resolve.ignore_build_id,
		 "accept a recording of another build"},
		{0, "ignore-interrupt-lbr", NULL, cli_set_flag, &job->drops_interrupts,
		 "drop the kernel's branches (on)"},
		{0, "allow-stripped", NULL, cli_set_flag, &job->bolt.allow_stripped,
		 "accept a binary without symbols"},
		{0, "impute-trace-fall-through", NULL, cli_set_flag, &job->bolt.impute,
		 "guess the run after a branch that has none"},
		{0, "parse-mem-profile", NULL, set_loads, job,
		 "add memory loads (on, but for hardware traces)"},
		{0, "filter-mem-profile", NULL, cli_set_flag, &job->filters_loads,
		 "leave out loads from the heap and stack (always on)"},
		{0, "profile-format", "FORMAT", set_format, &job->writes_only_yaml,
		 "fdata, or yaml, which needs llvm-bolt"},
		{0, "w", "FILE", cli_set_string, &job->yaml_path,
		 "also write YAML, which needs llvm-bolt"},
		{0, "time-aggr", NULL, set_timed, &job->is_timed, "the same as --timings"},
		{0, "dry-run", NULL, cli_set_flag, &job->is_dry_run,
		 "print pa commands that would do the same"},
		CLI_IGNORED("aggregate-only", NULL),
		CLI_IGNORED("lite", NULL),
		CLI_IGNORED("no-threads", NULL),
		CLI_IGNORED("profile-density-cutoff-hot", "N"),
		CLI_IGNORED("profile-density-threshold", "N"),
		CLI_IGNORED("show-density", NULL),
		CLI_IGNORED("strict", NULL),
		CLI_IGNORED("thread-count", "N"),
		CLI_IGNORED("v", "N"),
		{0},
	};
	const struct cli cli = {
		.name = job->stands_in ? "perf2bolt" : "pa-perf2bolt",
		.synopsis = "[OPTION]... -p RECORDING -o FILE BINARY",
		.summary =
			"Do what perf2bolt does, with its options: one dash or two, and = or a space.",
		.example = "pa-perf2bolt -p perf.data -o app.fdata app",
		.options = options,
		.syntax = SYNTAX_LLVM,
		.stands_in = job->stands_in,
	};

	return cli_parse(&cli, argc, argv);
}

static bool is_saved_text(const char *path)
{
	struct span file = mapped_file_open(path);
	bool is_elf = span_starts(file, ELFMAG);

	mapped_file_close(file);
	return !is_elf && !access(path, R_OK);
}

/* Both "--ps -p FILE" and "--ps FILE" are in use, and the second leaves FILE as an operand. */
static void take_operands(struct perf2bolt *job, char **operands)
{
	size_t binaries = 0;

	for (; *operands; operands++) {
		if (job->is_text && is_saved_text(*operands)) {
			cli_add_string(&job->recordings, *operands);
		} else {
			job->binary_path = *operands;
			binaries++;
		}
	}
	if (binaries != 1)
		die_usage("name one binary");
	if (*job->binary_path == '-') /* which llvm-bolt would take for an option */
		job->binary_path = xasprintf("./%s", job->binary_path);
	if (!job->recordings.count)
		die_usage("name the recording with -p");
	if (!cli_output_path())
		die_usage("name the output with -o");
	*ARRAY_PUSH(job->recordings) = NULL;
	job->recordings.count--;
}

static bool names_loads(const char *path)
{
	char *header_path = xasprintf("%s/data", path); /* of 'perf record --threads' */
	struct span file = mapped_file_open(access(header_path, F_OK) ? path : header_path);
	struct span head = file, tail = {0};

	if (span_starts(file, "PERFILE") && span_length(file) > PERF_DATA_HEAD + PERF_DATA_TAIL) {
		head.end = file.at + PERF_DATA_HEAD;
		tail = (struct span){file.end - PERF_DATA_TAIL, file.end};
	}

	bool is_named = span_find(head, "mem-loads") || span_find(tail, "mem-loads");

	mapped_file_close(file);
	free(header_path);
	return is_named;
}

/* Loads take a second reading. A pipe allows none, and most recordings have no loads. */
static bool recordings_have_loads(const struct perf2bolt *job)
{
	operand_list files = {0};
	bool can_reread = true, has_loads = false;
	struct stat status;

	ARRAY_EACH(path, job->recordings) {
		can_reread &= strcmp(*path, "-") != 0 && !stat(*path, &status) &&
			      (S_ISREG(status.st_mode) || S_ISDIR(status.st_mode));
		operands_add(&files, *path, 1);
	}
	ARRAY_EACH(file, files)
		has_loads = can_reread && (has_loads || names_loads(file->path));
	operands_release(&files);
	return has_loads;
}

static void settle_folding(struct perf2bolt *job)
{
	const struct elf_file *file = &job->binary.file;
	struct fold_settings *fold = &job->settings.fold;

	if (job->is_text || job->is_preaggregated)
		job->itrace = NULL;
	if (job->is_preaggregated)
		job->settings.resolve.records = job->is_plain ? RECORD_IP : RECORD_TRACE;
	fold->skylake =
		!job->is_plain && file->machine == EM_X86_64 && binary_bat_note(&job->binary);
	fold->keep_kernel = !job->drops_interrupts || elf_is_kernel(file);
	if (!job->is_plain && !job->is_preaggregated && job->loads != LOADS_UNWANTED)
		job->reads_loads = job->itrace || job->is_spe ? job->loads == LOADS_WANTED
							      : recordings_have_loads(job);
	if (!job->filters_loads)
		warning("loads from the heap and stack are always left out");
}

static char *find_llvm_bolt(void)
{
	const char *named = getenv("LLVM_BOLT");

	if (named && *named)
		return strchr(named, '/') && access(named, X_OK) ? NULL : xstrdup(named);

	char *path = program_find("llvm-bolt", NULL);
	char *name = path ? xspandup(span_base_name(span_of(path))) : NULL;

	free(path);
	return name;
}

void perf2bolt_parse(struct perf2bolt *job, int argc, char **argv)
{
	*job = (struct perf2bolt){.stands_in = job->stands_in,
				  .settings = SETTINGS_INIT,
				  .drops_interrupts = true,
				  .filters_loads = true};
	take_operands(job, parse_options(job, argc, argv));
	if (job->writes_only_yaml && job->yaml_path && !strcmp(job->yaml_path, cli_output_path()))
		job->yaml_path = NULL;
	if (job->yaml_path)
		destination_claim(job->yaml_path);
	timing_phase("binary");
	binary_open(&job->binary, (struct binary_paths){.path = job->binary_path},
		    &job->settings.resolve.search);
	settle_folding(job);
	if (!job->yaml_path && !job->writes_only_yaml)
		return;
	job->llvm_bolt = find_llvm_bolt();
	if (!job->llvm_bolt)
		die("YAML needs llvm-bolt; install BOLT, or name the program in LLVM_BOLT");
}
