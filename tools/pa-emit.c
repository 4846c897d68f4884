#include "cli/driver.h"

static struct settings settings = SETTINGS_INIT;
static struct output output = {.format = post_link_formats};

static void set_format(void *target, const char *value)
{
	*(const struct output_format **)target = driver_choose_format(post_link_formats, value);
}

static const struct cli_option options[] = {
	{'f', "format", "FORMAT", set_format, &output.format,
	 "fdata (the default), preagg, preagg-legacy, callgraph, order, propeller or propeller-order"},
	{0, "impute", NULL, cli_set_flag, &output.bolt.settings.impute,
	 "guess the run after a branch that has none"},
	{0, "allow-stripped", NULL, cli_set_flag, &output.bolt.settings.allow_stripped,
	 "without symbols, name functions by their unwind tables"},
	{0},
};

static const struct cli cli = {
	.name = "pa-emit",
	.synopsis = "(-b BINARY | --all -d DIR) [OPTION]... [PROFILE | RECORDING]...",
	.summary = "Write a profile for BOLT, a layout for Propeller, or an order for lld.",
	.example = "pa-emit -b app perf.data >app.fdata",
	.options = options,
	.shared = {profile_options, driver_options},
	.settings = &settings,
};

int main(int argc, char **argv)
{
	char **operands = cli_parse(&cli, argc, argv);

	settings.fold.input.formats_written =
		span_starts(span_of(output.format->name), "preagg") ? FORMAT_BIT(INPUT_PREAGG) : 0;
	return driver_main(&output, &settings, operands);
}
