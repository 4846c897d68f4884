#include "cli/driver.h"

static struct settings settings = SETTINGS_INIT;

static const struct cli_option options[] = {
	{0, "kernel", NULL, cli_set_flag, &settings.fold.keep_kernel, "keep samples in the kernel"},
	{0, "names", NULL, cli_set_flag, &settings.fold.names,
	 "keep samples in the kernel and in JIT code, with names"},
	{0},
};

static const struct cli cli = {
	.name = "pa-ip",
	.synopsis = "[OPTION]... [RECORDING]...",
	.summary = "Count the samples of a recording by the instruction that they hit.",
	.example = "pa-ip perf.data | pa-emit -b app >app.fdata",
	.options = options,
	.shared = {sample_options, fold_options},
	.settings = &settings,
};

int main(int argc, char **argv)
{
	return fold_main(&ip_fold, &cli, argc, argv);
}
