#include "cli/driver.h"

static struct settings settings = SETTINGS_INIT;
static struct output output = {
	.format = compiler_formats,
	.generator.settings.max_depth = UINT64_MAX,
};

static void set_format(void *target, const char *value)
{
	*(const struct output_format **)target = driver_choose_format(compiler_formats, value);
}

static const struct cli_option options[] = {
	{'f', "format", "FORMAT", set_format, &output.format,
	 "llvm (the default), extbinary, binary, afdo, counters or autofdo"},
	{0, "gcov-version", "N", driver_set_gcov_version, &output.generator.settings.gcov_version,
	 "of afdo: 1 to GCC 11, 2 to GCC 15, or 3 (default: the binary's)"},
	{0, "ignore-probes", NULL, cli_set_flag, &output.generator.settings.ignore_probes,
	 "count lines although the binary has pseudo probes"},
	{0, "flat", NULL, cli_set_flag, &output.generator.settings.flat,
	 "sum the calling contexts"},
	{0, "raw-contexts", NULL, cli_set_flag, &output.generator.settings.raw_contexts,
	 "write a record for each context, with no pre-inlining or nesting"},
	{0, "no-preinliner", NULL, cli_set_flag, &output.generator.settings.no_preinliner,
	 "nest every context, not only those worth inlining"},
	{0, "merge-cold", NULL, cli_set_flag, &output.generator.settings.merge_cold,
	 "add cold contexts to their function's own"},
	{0, "no-tail-calls", NULL, cli_set_flag, &output.generator.settings.no_tail_calls,
	 "do not infer the frames that tail calls left out of probes' contexts"},
	{0, "max-depth", "N", cli_set_count, &output.generator.settings.max_depth,
	 "keep the innermost N callers of a context"},
	{0},
};

static const struct cli cli = {
	.name = "pa-profgen",
	.synopsis = "(-b BINARY | --all -d DIR) [OPTION]... [PROFILE | RECORDING]...",
	.summary = "Write a sample profile for clang or GCC.",
	.example = "pa-profgen -b app perf.data >app.prof",
	.options = options,
	.shared = {profile_options, driver_options},
	.settings = &settings,
};

int main(int argc, char **argv)
{
	char **operands = cli_parse(&cli, argc, argv);
	struct generate_settings *wanted = &output.generator.settings;

	if (generate_reshapes(wanted) && (wanted->flat || output.format->product != LLVM_TREE))
		die_usage(
			"--raw-contexts, --no-preinliner and --merge-cold go with neither --flat nor another -f");
	if (wanted->gcov_version && output.format->product != GCC_TREE)
		die_usage("--gcov-version needs -f afdo");
	wanted->no_preinliner |= wanted->raw_contexts;
	return driver_main(&output, &settings, operands);
}
