#include "fold/branches.h"

static const struct cli cli = {
	.name = "pa-brstack",
	.synopsis = "[OPTION]... [RECORDING]...",
	.summary = "Count the branch stacks of a recording as traces, for every module at once.",
	.example = "pa-brstack perf.data | pa-emit -b app >app.fdata",
	.tables = {branch_options, FOLD_OPTIONS},
};

int main(int argc, char **argv)
{
	return fold_main(&branch_fold, cli_parse(&cli, argc, argv));
}
