#include "view/display.h"
#include "view/report.h"

static bool json;
static uint64_t rows;

static const struct cli_option options[] = {
	{'n', "top", "N", set_row_count, &rows, "show N rows of each table"},
	{0, "json", NULL, cli_set_flag, &json, "print JSON, for scripts"},
	{0},
};

static const struct cli cli = {
	.name = "pa-report",
	.synopsis = "[OPTION]... [PROFILE]...",
	.summary = "Sum up a profile: its samples, its hot code, and whether it is enough.",
	.example = "pa-brstack perf.data | pa-report -b app",
	.tables = {options, VIEW_OPTIONS},
};

int main(int argc, char **argv)
{
	struct view view;
	struct report report;

	view_load(&view, cli_parse(&cli, argc, argv));
	view_open_images(&view);
	view_weigh(&view);
	report_init(&report, &view);
	(json ? report_write_json : report_write_text)(cli_output(), &report, rows);
	report_release(&report);
	/* An empty profile fails only now, since its tallies say why it is empty. */
	fflush(cli_output());
	view_require_records(&view);
	view_release(&view);
	return cli_finish();
}
