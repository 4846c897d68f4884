#include "cli/driver.h"

static struct settings settings = SETTINGS_INIT;

static const struct cli_option options[] = {
	{0, "by-comm", NULL, cli_set_flag, &settings.fold.by_comm,
	 "put the command's name at the root of each stack"},
	{0},
};

static const struct cli cli = {
	.name = "pa-stack",
	.synopsis = "[OPTION]... [RECORDING]...",
	.summary = "Count the samples of a recording by their call chains.",
	.example = "pa-stack perf.data | pa-export -f folded | flamegraph.pl >app.svg",
	.options = options,
	.shared = {sample_options, fold_options},
	.settings = &settings,
};

int main(int argc, char **argv)
{
	return fold_main(&stack_fold, &cli, argc, argv);
}
