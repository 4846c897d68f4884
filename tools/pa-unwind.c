#include "base/timing.h"
#include "compiler/unwind.h"
#include "match/locate.h"
#include "match/target.h"
#include "write/counted.h"

static const struct cli cli = {
	.name = "pa-unwind",
	.synopsis = "-b BINARY [OPTION]... [RECORDING]...",
	.summary =
		"Count the branch stacks of samples with call chains under their calling contexts.",
	.example = "pa-unwind -b app perf.data | pa-profgen -b app >app.prof",
	.tables = {binary_options, match_options, locate_options, FOLD_OPTIONS},
};

int main(int argc, char **argv)
{
	char **operands = cli_parse(&cli, argc, argv);
	struct profile profile = {0};
	struct elf_file file;
	struct target target;

	timing_phase("binary");
	target_open_binary(&file);
	locate_debug_file(&file);
	unwind_begin(&file);
	profile_write_start(cli_output());
	timing_phase("parse and aggregate");
	fold_operands(&unwind_fold, operands, &profile);
	timing_split("unwind", unwind_seconds());
	/* Only now is every build id known, and every module that might be the binary. */
	if (profile.records.count) {
		target_bind(&target, &profile, &file);
		target_release(&target);
	}
	timing_phase("write");
	profile_write(cli_output(), &profile);
	profile_release(&profile);
	unwind_end();
	elf_file_release(&file);
	return cli_finish();
}
