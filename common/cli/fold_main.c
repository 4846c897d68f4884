#include "cli/driver.h"

#include "aggregate/load.h"
#include "base/timing.h"
#include "format/counted.h"

int fold_main(const struct fold *fold, const struct cli *cli, int argc, char **argv)
{
	static struct profile profile; /* it lasts until the exit, which frees it faster */
	char **operands = cli_parse(cli, argc, argv);

	cli->settings->fold.input.formats_written = FORMAT_BIT(INPUT_COUNTED);
	profile_write_start(cli_output());
	timing_phase("parse and aggregate");
	profile_fold(&profile, operands, fold, &cli->settings->fold);
	timing_phase("write");
	profile_write(cli_output(), &profile);
	return cli_finish();
}
