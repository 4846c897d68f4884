#include "fold/points.h"

static const struct cli cli = {
	.name = "pa-ip",
	.synopsis = "[OPTION]... [RECORDING]...",
	.summary = "Count the samples of a recording by the instruction that they hit.",
	.example = "pa-ip perf.data | pa-emit -b app >app.fdata",
	.tables = {ip_options, FOLD_OPTIONS},
};

int main(int argc, char **argv)
{
	return fold_main(&ip_fold, cli_parse(&cli, argc, argv));
}
