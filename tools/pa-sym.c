#include "view/annotate.h"
#include "write/counted.h"

static struct annotation wanted;
static bool branches, ranges;

static const struct cli_option options[] = {
	{'C', "demangle", NULL, cli_set_flag, &wanted.demangle, "demangle C++ and Rust names"},
	{0, "vaddr", NULL, cli_set_flag, &wanted.vaddr, "add the addresses that objdump shows"},
	{0, "lines", NULL, cli_set_flag, &wanted.lines, "add each address's file:line"},
	{0, "branches", NULL, cli_set_flag, &branches,
	 "print only: count, mispredicts, source, target"},
	{0, "ranges", NULL, cli_set_flag, &ranges, "print only: count, bytes, start, end"},
	{0},
};

static const struct cli cli = {
	.name = "pa-sym",
	.synopsis = "[OPTION]... [PROFILE]...",
	.summary = "Name the addresses of a profile, for awk and sort.",
	.example = "pa-sym --branches -b app app.pa | head",
	.tables = {options, VIEW_OPTIONS},
};

int main(int argc, char **argv)
{
	char **operands = cli_parse(&cli, argc, argv);
	enum listing listing = ranges ? LISTING_RANGES : LISTING_RECORDS;
	struct view view;

	if (branches && ranges)
		die_usage("--branches and --ranges exclude each other");
	if (branches)
		listing = LISTING_BRANCHES;
	if (listing == LISTING_RECORDS)
		profile_write_start(cli_output());
	view_load(&view, operands);
	view_require_records(&view);
	view_open_images(&view);
	view_warn_of_missing_files(&view);
	annotate_write(cli_output(), &view, listing, &wanted);
	view_release(&view);
	return cli_finish();
}
