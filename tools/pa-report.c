#include "cli/driver.h"
#include "view/report/report.h"

static struct settings settings = SETTINGS_INIT;
static bool json;
static uint64_t rows;

static const struct cli_option options[] = {
	{'n', "top", "N", cli_set_positive, &rows, "show N rows of each table"},
	{0, "json", NULL, cli_set_flag, &json, "print JSON, for scripts"},
	{0},
};

static const struct cli cli = {
	.name = "pa-report",
	.synopsis = "[OPTION]... [PROFILE | RECORDING]...",
	.summary = "Sum up a profile: its samples, its hot code, and whether it is enough.",
	.example = "pa-report -b app perf.data",
	.options = options,
	.shared = {profile_options},
	.settings = &settings,
};

int main(int argc, char **argv)
{
	static struct view view;
	static struct report report;

	view_load(&view, cli_parse(&cli, argc, argv), &settings);
	view_open_images(&view);
	view_weigh(&view);
	report_init(&report, &view);
	(json ? report_write_json : report_write_text)(cli_output(), &report, rows);

	/* An empty profile fails only now, since its tallies say why it is empty. */
	fflush(cli_output());
	view_require_records(&view);
	return cli_finish();
}
