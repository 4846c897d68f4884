#include "view/diff.h"
#include "view/display.h"

static struct cli_choice matching = {(const char *const[]){"auto", "address", "function", NULL}};
static double min_overlap;
static uint64_t rows = 15;

static const struct cli_option options[] = {
	{0, "min-overlap", "PERCENT", cli_set_percent, &min_overlap,
	 "exit 1 if the overlap is below PERCENT"},
	{0, "by", "WHAT", cli_set_choice, &matching,
	 "match by address, function or auto (the default)"},
	{'n', "top", "N", set_row_count, &rows, "show N functions (default: 15)"},
	{0},
};

static const struct cli cli = {
	.name = "pa-diff",
	.synopsis = "[OPTION]... OLD NEW",
	.summary = "Compare two profiles: their overlap, and the functions that moved most.",
	.example = "pa-diff --min-overlap 80 -b app old.pa new.pa",
	.tables = {options, VIEW_OPTIONS},
};

int main(int argc, char **argv)
{
	char **operands = cli_parse(&cli, argc, argv);
	struct view views[SIDES];
	struct diff diff;

	if (!operands[0] || !operands[1] || operands[2])
		die_usage("give two profiles, the old and the new");
	view_load_pair(&views[SIDE_OLD], (char *[]){operands[0], NULL}, &views[SIDE_NEW],
		       (char *[]){operands[1], NULL});
	for (enum side side = SIDE_OLD; side < SIDES; side++) {
		view_open_images(&views[side]);
		view_weigh(&views[side]);
	}
	diff_init(&diff, views, matching.chosen);
	diff_write(cli_output(), &diff, rows);
	diff_release(&diff);
	view_release(&views[SIDE_OLD]);
	view_release(&views[SIDE_NEW]);
	int status = cli_finish();

	if (diff.overlap < min_overlap)
		die("the overlap of %.2f%% is below --min-overlap %g", diff.overlap, min_overlap);
	return status;
}
