#include "base/timing.h"
#include "fold/event_name.h"
#include "fold/load.h"
#include "fold/write.h"

static const struct cli cli = {
	.name = "pa-merge",
	.synopsis = "[OPTION]... [FILE]...",
	.summary = "Add profiles up.",
	.example = "pa-merge monday.pa tuesday.pa >week.pa",
	.tables = {operand_options},
};

int main(int argc, char **argv)
{
	char **operands = cli_parse(&cli, argc, argv);
	static struct profile profile;

	profile_write_start(cli_output());
	timing_phase("read");
	profile_load(&profile, operands);
	warn_of_unlike_events(&profile);
	timing_phase("write");
	profile_write(cli_output(), &profile);
	return cli_finish();
}
