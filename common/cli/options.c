#include "cli/options.h"

#include <sys/stat.h>

#include "recording/perf_script/layout.h"

static void set_input_format(void *target, const char *value)
{
	*(enum input_format *)target =
		cli_choose(value, &input_formats->name, INPUT_FORMATS, sizeof(*input_formats));
}

static void set_strict(void *target, const char *value)
{
	struct settings *settings = target;

	(void)value;
	settings->fold.input.strict = settings->resolve.strict = true;
}

void stream_operand_options(struct settings *settings)
{
	struct input_settings *input = &settings->fold.input;
	const struct cli_option options[] = {
		{0, "input-format", "FORMAT", set_input_format, &input->format,
		 "what the input is, if it is not recognised"},
		{0, "input-files", "LIST", cli_add_string, &input->list_files,
		 "also read the files named in LIST, one a line"},
		{0, "strict", NULL, set_strict, settings,
		 "fail where a line would be skipped or a match guessed"},
		{0},
	};

	cli_add(options);
}

void operand_options(struct settings *settings)
{
	const struct cli_option options[] = {
		{0, "skip-bad", NULL, cli_set_flag, &settings->fold.input.skip_bad,
		 "leave out inputs that cannot be read, and go on"},
		{0},
	};

	cli_add(options);
	stream_operand_options(settings);
}

static void set_fields(void *target, const char *value)
{
	unsigned layout;
	const char *unusable = script_layout_from_fields(value, &layout);

	if (unusable)
		die_usage(
			"--fields cannot take '%s'; it takes what 'perf script -F' was given, such as pid,ip,brstack",
			unusable);
	cli_set_string(target, value);
}

void recording_options(struct settings *settings)
{
	struct input_settings *input = &settings->fold.input;
	const struct cli_option options[] = {
		{'F', "fields", "LIST", set_fields, &input->fields,
		 "the columns of perf's text, as for perf script -F"},
		{0, "maps", "FILE", cli_set_string, &input->maps_path,
		 "take mapping and task records from FILE"},
		{0},
	};

	cli_add(options);
}

static void add_mapping(void *list, const char *value)
{
	mapping_list_add_binary(list, value);
}

void mapping_options(struct settings *settings)
{
	const struct cli_option options[] = {
		{0, "map-binary", "BINARY[@BASE]", add_mapping, &settings->fold.supplied,
		 "map BINARY at BASE (hex), where perf recorded nothing"},
		{0, "allow-empty", NULL, cli_set_flag, &settings->fold.allow_empty,
		 "succeed even if no sample can be used"},
		{0},
	};

	cli_add(options);
}

static void add_pids(void *selection, const char *value)
{
	if (!selection_add_pids(selection, span_of(value)))
		cli_reject(value, "pids such as 4242 or 4242,4250");
}

void settings_set_pid(void *target, const char *value)
{
	struct selection *selection = &((struct settings *)target)->fold.selection;

	selection->pids.count = 0;
	if (strcmp(value, "0") != 0 && !selection_add_pids(selection, span_of(value)))
		cli_reject(value, "a pid");
}

static void add_comms(void *selection, const char *value)
{
	selection_add_comms(selection, span_of(value));
}

static void add_intervals(void *selection, const char *value)
{
	if (!selection_add_intervals(selection, span_of(value)))
		cli_reject(value, "START,STOP in perf's seconds, such as 8100.25,8160 or 8100.25,");
}

void fold_options(struct settings *settings)
{
	struct selection *selection = &settings->fold.selection;
	const struct cli_option options[] = {
		{'e', "event", "NAME", cli_add_string, &selection->events,
		 "only samples of this event"},
		{0, "pid", "PID,...", add_pids, selection, "only samples of these processes"},
		{0, "comm", "NAME,...", add_comms, selection,
		 "only samples of threads with these names"},
		{0, "time", "START,STOP", add_intervals, selection,
		 "only samples in this stretch of perf's clock"},
		{0, "max-samples", "N", cli_set_count, &selection->max_samples,
		 "only the first N samples of a recording"},
		{0},
	};

	operand_options(settings);
	recording_options(settings);
	mapping_options(settings);
	cli_add(options);
}

static void set_perf_map(void *target, const char *value)
{
	struct stat status;

	if (stat(value, &status) || !(S_ISREG(status.st_mode) || S_ISDIR(status.st_mode)))
		cli_reject(value, "a regular file or a directory");
	cli_set_string(target, value);
}

void sample_options(struct settings *settings)
{
	struct fold_settings *fold = &settings->fold;
	const struct cli_option options[] = {
		{0, "period", NULL, cli_set_flag, &fold->by_period,
		 "count each sample by its period"},
		{0, "perf-map", "PATH", set_perf_map, &fold->fileless.perf_map,
		 "a JIT's names, or their folder, if not in /tmp"},
		{0, "kallsyms", "FILE", cli_set_string, &fold->fileless.kallsyms_path,
		 "the kernel's names, if not in perf's cache"},
		{0},
	};

	cli_add(options);
}

/* A -b and a --debug-binary that stand together make a pair, in either order. */
static struct binary_paths *open_pair(struct resolve_settings *resolve, bool is_debug)
{
	const struct binary_paths *pairs = resolve->binaries.items;
	size_t last = resolve->binaries.count - 1;

	if (!resolve->binaries.count || (is_debug ? pairs[last].debug_path : pairs[last].path))
		*ARRAY_PUSH(resolve->binaries) = (struct binary_paths){0};
	return &resolve->binaries.items[resolve->binaries.count - 1];
}

static void add_binary(void *resolve, const char *value)
{
	open_pair(resolve, false)->path = value;
}

static void add_debug_binary(void *resolve, const char *value)
{
	open_pair(resolve, true)->debug_path = value;
}

void binary_options(struct settings *settings)
{
	struct resolve_settings *resolve = &settings->resolve;
	const struct cli_option options[] = {
		{'b', "binary", "BINARY", add_binary, resolve,
		 "a program or library that was profiled"},
		{0, "debug-binary", "FILE", add_debug_binary, resolve,
		 "symbols, relocations and DWARF for a stripped BINARY"},
		{0, "module", "KEY", cli_set_string, &resolve->module_key,
		 "take this module of the profile to be the binary"},
		{0, "ignore-build-id", NULL, cli_set_flag, &resolve->ignore_build_id,
		 "accept a module of the binary's name with another id"},
		{0},
	};

	cli_add(options);
}

struct binary_paths settings_binary(const struct settings *settings)
{
	struct binary_paths last = {0};

	ARRAY_EACH(named, settings->resolve.binaries) {
		last.path = named->path ? named->path : last.path;
		last.debug_path = named->debug_path ? named->debug_path : last.debug_path;
	}
	if (!last.path)
		die_usage("no binary given; name it with -b");
	return last;
}

static void set_folder(void *target, const char *value)
{
	struct stat status;

	if (stat(value, &status) || !S_ISDIR(status.st_mode))
		cli_reject(value, "a directory");
	cli_set_string(target, value);
}

static void add_folder(void *target, const char *value)
{
	set_folder(ARRAY_PUSH(*(string_list *)target), value);
}

void search_options(struct settings *settings)
{
	struct file_search *search = &settings->resolve.search;
	const struct cli_option options[] = {
		{0, "symfs", "DIR", set_folder, &search->symfs,
		 "look for the recorded paths under DIR"},
		{0, "buildid-dir", "DIR", add_folder, &search->id_folders,
		 "look for files by build id in DIR/.build-id (repeatable)"},
		{0, "dwp", "FILE", cli_set_string, &search->package,
		 "the package of split DWARF, if it is not BINARY.dwp"},
		{0},
	};

	cli_add(options);
}

static void set_records(void *target, const char *value)
{
	static const char *const names[] = {"trace", "ip", "context", "stack"};
	static const enum record_type types[] = {RECORD_TRACE, RECORD_IP, RECORD_CONTEXT,
						 RECORD_STACK};

	*(enum record_type *)target = types[CLI_CHOOSE(value, names)];
}

void profile_options(struct settings *settings)
{
	const struct cli_option options[] = {
		{0, "records", "KIND", set_records, &settings->resolve.records,
		 "trace, ip, context or stack: which to use of several"},
		{0},
	};

	cli_add(options);
	binary_options(settings);
	search_options(settings);
	operand_options(settings);
}

void fit_options(struct settings *settings)
{
	const struct cli_option options[] = {
		{0, "max-mismatch", "PERCENT", cli_set_percent, &settings->resolve.max_mismatch,
		 "how much of the profile may not fit the code (20)"},
		{0},
	};

	cli_add(options);
}

void driver_options(struct settings *settings)
{
	const struct cli_option options[] = {
		{0, "all", NULL, cli_set_flag, &settings->all,
		 "write a profile for every module that can be found"},
		{'d', "directory", "DIR", cli_set_string, &settings->directory,
		 "where --all writes"},
		{0},
	};

	fit_options(settings);
	cli_add(options);
}
