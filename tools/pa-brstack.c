#include "cli/driver.h"

static struct settings settings = SETTINGS_INIT;

static const struct cli_option options[] = {
	{0, "kernel", NULL, cli_set_flag, &settings.fold.keep_kernel,
	 "keep entries that have an end in the kernel"},
	{0, "skylake", NULL, cli_set_flag, &settings.fold.skylake,
	 "drop the two newest entries, as perf2bolt does with BAT"},
	{0},
};

static const struct cli cli = {
	.name = "pa-brstack",
	.synopsis = "[OPTION]... [RECORDING]...",
	.summary = "Count the branch stacks of a recording as traces, for every module at once.",
	.example = "pa-brstack perf.data | pa-emit -b app >app.fdata",
	.options = options,
	.shared = {fold_options},
	.settings = &settings,
};

int main(int argc, char **argv)
{
	return fold_main(&branch_fold, &cli, argc, argv);
}
