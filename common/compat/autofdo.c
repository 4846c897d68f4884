/* The command lines of AutoFDO's create_gcov and create_llvm_prof, carried out as by pa-profgen. */
#include "compat/peers.h"

#include "base/io/output.h"

static void request_init(struct request *request, const char *binary, const char *format)
{
	*request = (struct request){
		.settings = SETTINGS_INIT,
		.output.format = output_format_named(compiler_formats, format),
		.output.generator.settings = {.flat = true, .ignore_probes = true},
		.binary.path = binary,
		.recording = "perf.data",
	};
}

static void set_profiler(void *target, const char *value)
{
	static const char *const names[] = {"perf", "text"};

	*(bool *)target = CLI_CHOOSE(value, names);
}

static void autofdo_options(struct settings *settings)
{
	static_assert(offsetof(struct request, settings) == 0, "the settings lead to the request");
	struct request *request = (struct request *)settings;
	const struct cli_option options[] = {
		{0, "binary", "FILE", cli_set_string, &request->binary.path,
		 "the program that was profiled"},
		{0, "profile", "FILE", cli_set_string, &request->recording,
		 "the recording (perf.data), or @ and a list of recordings"},
		{0, "profiler", "KIND", set_profiler, &request->is_text,
		 "perf (the default), or text for AutoFDO's text"},
		{0, "use_lbr", NULL, cli_clear_flag, &request->ignores_branches,
		 "count branches (on), or else plain samples"},
		{0, "ignore_build_id", NULL, cli_set_flag, &settings->resolve.ignore_build_id,
		 "accept a recording of another build"},
		CLI_ONLY("sample_threshold_frac", "N", "0"),
		CLI_IGNORED("alsologtostderr", NULL),
		CLI_IGNORED("colorlogtostderr", NULL),
		CLI_IGNORED("debug_dump", NULL),
		CLI_IGNORED("dump_cutoff_percent", "N"),
		CLI_IGNORED("log_dir", "DIR"),
		CLI_IGNORED("log_prefix", NULL),
		CLI_IGNORED("logtostderr", NULL),
		CLI_IGNORED("minloglevel", "N"),
		CLI_IGNORED("stderrthreshold", "N"),
		CLI_IGNORED("v", "N"),
		CLI_IGNORED("vmodule", "LIST"),
		{0},
	};

	cli_add(options);
}

static int run(struct request *request)
{
	struct settings *settings = &request->settings;
	char *operands[] = {(char *)request->recording, NULL};

	*ARRAY_PUSH(settings->resolve.binaries) = request->binary;
	if (*request->recording == '@') {
		cli_add_string(&settings->fold.input.list_files, request->recording + 1);
		operands[0] = NULL;
	}
	if (request->is_text)
		settings->fold.input.format = INPUT_AUTOFDO;
	if (request->ignores_branches)
		settings->resolve.records = RECORD_IP;
	return driver_main(&request->output, settings, operands);
}

int create_gcov_main(struct request *request, int argc, char **argv)
{
	const struct cli_option options[] = {
		{0, "gcov", "FILE", cli_set_output, NULL, "the output (fbdata.afdo)"},
		{0, "gcov_version", "N", driver_set_gcov_version,
		 &request->output.generator.settings.gcov_version,
		 "1, 2 or 3 (default: what the binary's compiler reads)"},
		{0},
	};
	const struct cli cli = {
		.name = "create_gcov",
		.synopsis = "--binary=FILE [--profile=FILE] [--gcov=FILE] [OPTION]...",
		.summary = "Do what create_gcov does, with pa-tools.",
		.example = "create_gcov --binary=app --profile=perf.data --gcov=app.afdo",
		.options = options,
		.shared = {autofdo_options},
		.settings = &request->settings,
		.syntax = SYNTAX_GFLAGS,
		.stands_in = true,
	};

	request_init(request, "data.binary", "afdo");
	cli_set_output(NULL, "fbdata.afdo");
	cli_refuse_operands(cli_parse(&cli, argc, argv));
	return run(request);
}

static void set_format(void *target, const char *value)
{
	if (!strcmp(value, "propeller"))
		*(const struct output_format **)target =
			output_format_named(post_link_formats, value);
	else
		driver_set_llvm_format(target, value);
}

static int run_propeller(struct request *request, const char *order_path)
{
	FILE *order = output_open(order_path);
	int status = run(request);

	order_write(order, &request->output);
	output_close(order);
	return status;
}

int create_llvm_prof_main(struct request *request, int argc, char **argv)
{
	const char *order_path = "symorder.txt";
	const struct cli_option options[] = {
		{0, "out", "FILE", cli_set_output, NULL, "the output"},
		{0, "gcov", "FILE", cli_set_output, NULL, "the same"},
		{0, "format", "FORMAT", set_format, &request->output.format,
		 "text (the default), extbinary, binary or propeller"},
		{0, "propeller_symorder", "FILE", cli_set_string, &order_path,
		 "Propeller's order for the linker (symorder.txt)"},
		{0, "propeller_output_module_name", NULL, cli_set_flag,
		 &request->output.layout.settings.names_every_unit,
		 "give each function its source file"},
		{0, "use_fs_discriminator", NULL, cli_set_flag,
		 &request->output.generator.settings.flow_sensitive,
		 "take discriminators as flow-sensitive, whatever the binary says"},
		CLI_ONLY("prof_sym_list", NULL, "0"),
		{0},
	};
	const struct cli cli = {
		.name = "create_llvm_prof",
		.synopsis = "--binary=FILE [--profile=FILE] --out=FILE [OPTION]...",
		.summary = "Do what create_llvm_prof does, with pa-tools.",
		.example = "create_llvm_prof --binary=app --profile=perf.data --out=app.prof",
		.options = options,
		.shared = {autofdo_options},
		.settings = &request->settings,
		.syntax = SYNTAX_GFLAGS,
		.stands_in = true,
	};

	request_init(request, "a.out", "llvm");
	cli_refuse_operands(cli_parse(&cli, argc, argv));
	if (!cli_output_path())
		die_usage("name the output with --out");
	return request->output.format->write == propeller_write ? run_propeller(request, order_path)
								: run(request);
}
