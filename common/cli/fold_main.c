#include "cli/driver.h"

#include "aggregate/load.h"
#include "base/timing.h"
#include "format/counted.h"

int fold_main(const struct fold *fold, const struct cli *cli, int argc, char **argv)
{
	static struct profile profile; /* it lasts until the exit, which frees it faster */
	char **operands = cli_parse(cli, argc, argv);
	struct fold_settings *settings = &cli->settings->fold;

	settings->input.formats_written = FORMAT_BIT(INPUT_COUNTED);
	profile_write_start(cli_output());
	settings->names |= settings->fileless.perf_map || settings->fileless.kallsyms_path;
	settings->keep_kernel |= settings->names;
	fileless_prepare(&settings->fileless);
	timing_phase("parse and aggregate");
	profile_fold(&profile, operands, fold, settings);
	timing_phase("write");
	profile_write(cli_output(), &profile);
	return cli_finish();
}
