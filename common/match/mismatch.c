#include "match/mismatch.h"

enum {
	PERCENT_WORTH_A_WARNING = 5
};

static double max_mismatch = 20;

const struct cli_option mismatch_options[] = {
	{0, "max-mismatch", "PERCENT", cli_set_percent, &max_mismatch,
	 "how much of the profile may not fit the code (20)"},
	{0},
};

void mismatch_check(const struct elf_file *file, uint64_t misplaced, uint64_t weight,
		    const char *what)
{
	double percent = weight ? (double)misplaced * 100 / (double)weight : 0;

	if (percent > max_mismatch)
		die("%.1f%% of the %s of %s, so the profile is of another build or another BOLT rewrite of it; --max-mismatch sets the share allowed",
		    percent, what, printable(file->path));
	if (percent > PERCENT_WORTH_A_WARNING)
		warning("%.1f%% of the %s of %s", percent, what, printable(file->path));
}
