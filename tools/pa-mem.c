#include "fold/points.h"

static const struct cli cli = {
	.name = "pa-mem",
	.synopsis = "[OPTION]... [RECORDING]...",
	.summary = "Count the load samples of a recording by instruction and data address.",
	.example = "pa-merge <(pa-brstack perf.data) <(pa-mem perf.data) | pa-emit -b app",
	.tables = {load_options, FOLD_OPTIONS},
};

int main(int argc, char **argv)
{
	return fold_main(&load_fold, cli_parse(&cli, argc, argv));
}
