#include "cli/driver.h"
#include "view/diff/diff.h"

static struct settings settings = SETTINGS_INIT;
static enum diff_by matching;
static double min_overlap;
static uint64_t rows;
static bool json;

static void set_matching(void *target, const char *value)
{
	static const char *const names[] = {"auto", "address", "function", "stack"};

	*(enum diff_by *)target = CLI_CHOOSE(value, names);
}

static const struct cli_option options[] = {
	{0, "min-overlap", "PERCENT", cli_set_percent, &min_overlap,
	 "exit 1 if the overlap is below PERCENT"},
	{0, "by", "WHAT", set_matching, &matching,
	 "match by address, function, stack or auto (the default)"},
	{'n', "top", "N", cli_set_positive, &rows, "show N functions (default: 15; in JSON, all)"},
	{0, "json", NULL, cli_set_flag, &json, "print JSON, for scripts"},
	{0},
};

static const struct cli cli = {
	.name = "pa-diff",
	.synopsis = "[OPTION]... OLD NEW",
	.summary = "Compare two profiles: their overlap, and the functions that moved most.",
	.example = "pa-diff --min-overlap 80 -b app old.pa new.pa",
	.options = options,
	.shared = {profile_options},
	.settings = &settings,
};

int main(int argc, char **argv)
{
	char **operands = cli_parse(&cli, argc, argv);
	static struct view views[SIDES];
	static struct diff diff;

	if (!operands[0] || !operands[1] || operands[2])
		die_usage("give two profiles, the old and the new");
	view_load_pair(views, operands[0], operands + 1, &settings);
	for (enum side side = SIDE_OLD; side < SIDES; side++) {
		view_open_images(&views[side]);
		view_weigh(&views[side]);
	}
	diff_init(&diff, views, matching);
	if (json)
		diff_write_json(cli_output(), &diff, rows ? rows : SIZE_MAX);
	else
		diff_write_text(cli_output(), &diff, rows ? rows : 15);

	int status = cli_finish();

	if (diff.overlap < min_overlap)
		die("the overlap of %.2f%% is below --min-overlap %g", diff.overlap, min_overlap);
	return status;
}
