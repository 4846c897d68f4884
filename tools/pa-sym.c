#include "cli/driver.h"
#include "format/counted.h"
#include "view/annotate.h"

static struct settings settings = SETTINGS_INIT;
static struct annotation wanted;
static bool demangle, branches, ranges;

static const struct cli_option options[] = {
	{'C', "demangle", NULL, cli_set_flag, &demangle, "demangle C++ and Rust names"},
	{0, "vaddr", NULL, cli_set_flag, &wanted.vaddr, "add the addresses that objdump shows"},
	{0, "lines", NULL, cli_set_flag, &wanted.lines, "add each address's file:line"},
	{0, "branches", NULL, cli_set_flag, &branches,
	 "print only: count, mispredicts, source, target"},
	{0, "ranges", NULL, cli_set_flag, &ranges, "print only: count, bytes, start, end"},
	{0},
};

static const struct cli cli = {
	.name = "pa-sym",
	.synopsis = "[OPTION]... [PROFILE | RECORDING]...",
	.summary = "Name the addresses of a profile, for awk and sort.",
	.example = "pa-sym --branches -b app app.pa | head",
	.options = options,
	.shared = {profile_options},
	.settings = &settings,
};

int main(int argc, char **argv)
{
	char **operands = cli_parse(&cli, argc, argv);
	enum listing listing = branches ? LISTING_BRANCHES
			       : ranges ? LISTING_RANGES
					: LISTING_RECORDS;
	static struct view view;

	if (branches && ranges)
		die_usage("--branches and --ranges exclude each other");
	wanted.style = demangle ? NAME_FULL : NAME_MANGLED;
	if (listing == LISTING_RECORDS) {
		settings.fold.input.formats_written = FORMAT_BIT(INPUT_COUNTED);
		profile_write_start(cli_output());
	}
	view_load(&view, operands, &settings);
	view_require_records(&view);
	view_open_images(&view);
	view_warn_of_missing_files(&view);
	annotate_write(cli_output(), &view, listing, &wanted);
	return cli_finish();
}
