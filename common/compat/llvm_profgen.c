/* llvm-profgen's command line, carried out as by pa-unwind and pa-profgen. */
#include "compat/peers.h"

static void set_depth(void *target, const char *value)
{
	if (strcmp(value, "-1") != 0)
		cli_set_count(target, value);
	else
		*(uint64_t *)target = UINT64_MAX;
}

static void set_merging(void *target, const char *value)
{
	struct request *request = target;

	request->has_merging_set = true;
	cli_set_flag(&request->output.generator.settings.merge_cold, value);
}

static void parse(struct request *request, int argc, char **argv)
{
	struct resolve_settings *resolve = &request->settings.resolve;
	struct generate_settings *generate = &request->output.generator.settings;
	struct binary_paths *paths = ARRAY_PUSH(resolve->binaries);
	const struct cli_option options[] = {
		{0, "binary", "FILE", cli_set_string, &paths->path,
		 "the program that was profiled"},
		{0, "debug-binary", "FILE", cli_set_string, &paths->debug_path, "its DWARF"},
		{0, "dwp", "FILE", cli_set_string, &resolve->search.package, "its split DWARF"},
		{0, "perfdata", "FILE", cli_add_string, &request->recordings, "the recording"},
		{0, "pd", "FILE", cli_add_string, &request->recordings, "the same"},
		{0, "perfscript", "FILE", cli_add_string, &request->recordings,
		 "perf script's text"},
		{0, "ps", "FILE", cli_add_string, &request->recordings, "the same"},
		{0, "pid", "PID", settings_set_pid, &request->settings, "use only this process"},
		{0, "format", "FORMAT", driver_set_llvm_format, &request->output.format,
		 "extbinary (the default), binary or text"},
		{0, "skip-symbolization", NULL, cli_set_flag, &request->skips_symbolization,
		 "write the counters"},
		{0, "use-dwarf-correlation", NULL, cli_set_flag, &generate->ignore_probes,
		 "count lines although there are pseudo probes"},
		{0, "ignore-stack-samples", NULL, cli_set_flag, &generate->flat,
		 "sum the contexts"},
		{0, "infer-missing-frames", NULL, cli_clear_flag, &generate->no_tail_calls,
		 "restore tail calls to the contexts of probes (on)"},
		{0, "csspgo-preinliner", NULL, cli_clear_flag, &generate->no_preinliner,
		 "keep only the contexts worth inlining (on)"},
		{0, "gen-cs-nested-profile", NULL, cli_clear_flag, &generate->raw_contexts,
		 "nest contexts in their callers (on)"},
		{0, "csprof-merge-cold-context", NULL, set_merging, request,
		 "merge cold contexts (on without the pre-inliner)"},
		{0, "csprof-max-context-depth", "N", set_depth, &generate->max_depth,
		 "keep the innermost N callers"},
		{0, "time-profgen", NULL, cli_set_timings, NULL, "the same as --timings"},
		{0, "kernel", NULL, cli_ignore, NULL, "ignored: the binary tells"},
		CLI_IGNORED("color", NULL),
		CLI_IGNORED("disassemble-functions", "NAMES"),
		CLI_IGNORED("profile-density-cutoff-hot", "N"),
		CLI_IGNORED("profile-density-threshold", "N"),
		CLI_IGNORED("show-canonical-fname", NULL),
		CLI_IGNORED("show-density", NULL),
		CLI_IGNORED("show-detailed-warning", NULL),
		CLI_IGNORED("show-mmap-events", NULL),
		CLI_IGNORED("show-source-locations", NULL),
		CLI_ONLY("compress-recursion", "N", "-1"),
		CLI_ONLY("csprof-max-cold-context-depth", "N", "1"),
		CLI_ONLY("csprof-max-unsymbolized-context-depth", "N", "-1"),
		CLI_ONLY("fill-zero-for-all-funcs", NULL, "0"),
		CLI_ONLY("load-function-from-symbol", NULL, "1"),
		CLI_ONLY("populate-profile-symbol-list", NULL, "0"),
		CLI_ONLY("trim-cold-profile", NULL, "0"),
		CLI_ONLY("update-total-samples", NULL, "0"),
		CLI_ONLY("use-first-loadable-segment-as-base", NULL, "0"),
		CLI_ONLY("use-md5", NULL, "0"),
		CLI_ONLY("use-offset", NULL, "1"),
		{0},
	};
	const struct cli cli = {
		.name = "llvm-profgen",
		.synopsis =
			"--binary=FILE (--perfdata=FILE | --perfscript=FILE) -o FILE [OPTION]...",
		.summary = "Do what llvm-profgen does, with pa-tools.",
		.example = "llvm-profgen --binary=app --perfdata=perf.data -o app.prof",
		.options = options,
		.syntax = SYNTAX_LLVM,
		.stands_in = true,
	};

	*paths = (struct binary_paths){0};
	cli_refuse_operands(cli_parse(&cli, argc, argv));
	if (!paths->path)
		die_usage("name the program with --binary");
	if (!request->recordings.count)
		die_usage("name the recording with --perfdata or --perfscript");
	if (!cli_output_path())
		die_usage("name the output with -o");
	*ARRAY_PUSH(request->recordings) = NULL;
}

int llvm_profgen_main(struct request *request, int argc, char **argv)
{
	struct generate_settings *generate = &request->output.generator.settings;

	request->settings = (struct settings)SETTINGS_INIT;
	request->output.format = output_format_named(compiler_formats, "extbinary");
	generate->max_depth = UINT64_MAX;
	parse(request, argc, argv);
	if (request->skips_symbolization)
		request->output.format = output_format_named(compiler_formats, "counters");
	if (!request->has_merging_set)
		generate->merge_cold = generate->no_preinliner;
	request->settings.unwinds = request->settings.fold.keep_kernel = true;
	return driver_main(&request->output, &request->settings,
			   (char **)request->recordings.items);
}
