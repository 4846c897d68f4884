#include "cli/driver.h"

static struct settings settings = SETTINGS_INIT;

static const struct cli_option options[] = {
	{0, "kernel", NULL, cli_set_flag, &settings.fold.keep_kernel, "keep loads in the kernel"},
	{0, "window", "SIZE", cli_set_size, &settings.fold.window,
	 "how far past its instruction data may lie (default: 256M)"},
	{0},
};

static const struct cli cli = {
	.name = "pa-mem",
	.synopsis = "[OPTION]... [RECORDING]...",
	.summary = "Count the load samples of a recording by instruction and data address.",
	.example = "pa-merge <(pa-brstack perf.data) <(pa-mem perf.data) | pa-emit -b app",
	.options = options,
	.shared = {fold_options},
	.settings = &settings,
};

int main(int argc, char **argv)
{
	return fold_main(&load_fold, &cli, argc, argv);
}
