#include <unistd.h>

#include "base/io/output.h"
#include "base/timing.h"
#include "cli/driver.h"
#include "view/export/export.h"

enum export_format {
	FORMAT_FOLDED,
	FORMAT_PPROF,
};

static struct settings settings = SETTINGS_INIT;
static struct view view = {.prefers_stacks = true};
static struct export export = {.view = &view, .wants_inlined = true};
static enum export_format format;
static bool is_short;

static void set_format(void *target, const char *value)
{
	static const char *const names[] = {"folded", "pprof"};

	*(enum export_format *)target = CLI_CHOOSE(value, names);
}

static const struct cli_option options[] = {
	{'f', "format", "FORMAT", set_format, &format, "folded (the default) or pprof"},
	{0, "short", NULL, cli_set_flag, &is_short, "leave out the arguments of templates"},
	{0, "no-inline", NULL, cli_clear_flag, &export.wants_inlined,
	 "read no DWARF: no inlined frames, and no lines"},
	{0},
};

static const struct cli cli = {
	.name = "pa-export",
	.synopsis = "[OPTION]... [PROFILE | RECORDING]...",
	.summary = "Write named call stacks for FlameGraph, speedscope, pprof and go build -pgo.",
	.example = "pa-export -f folded perf.data | flamegraph.pl >app.svg",
	.options = options,
	.shared = {fit_options, profile_options},
	.settings = &settings,
};

int main(int argc, char **argv)
{
	char **operands = cli_parse(&cli, argc, argv);
	bool is_pprof = format == FORMAT_PPROF;

	if (is_pprof && isatty(output_descriptor(cli_output())))
		die_usage("-f pprof is not for a terminal; give -o FILE");
	export.style = is_short ? NAME_SHORT : NAME_BRIEF;
	timing_phase("read");
	view_load(&view, operands, &settings);
	view_require_records(&view);
	view.refuses_misfit = export.wants_lines = is_pprof; /* a compiler may be the reader */
	view_open_images(&view);
	view_warn_of_missing_files(&view);
	export_gather(&export);
	export_name(&export);
	timing_phase("write");
	(is_pprof ? export_write_pprof : export_write_folded)(cli_output(), &export);
	return cli_finish();
}
