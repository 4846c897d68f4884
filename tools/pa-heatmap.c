#include "cli/driver.h"
#include "view/heatmap/picture.h"

enum heat_format {
	OUTPUT_TEXT,
	OUTPUT_SVG,
	OUTPUT_HTML,
	OUTPUT_CSV,
	OUTPUT_SECTIONS,
};

static struct settings settings = SETTINGS_INIT;
static enum heat_format format;
static struct heat_settings heat = {.max_address = UINT64_MAX};
static const char *before;

static void set_format(void *target, const char *value)
{
	static const char *const names[] = {"text", "svg", "html", "csv", "sections"};

	*(enum heat_format *)target = CLI_CHOOSE(value, names);
}

static void set_block_size(void *target, const char *value)
{
	cli_set_size(target, value);
	if (!heat.block_size || heat.block_size > 1 << 30)
		cli_reject(value, "a size from 1 to 1G");
}

static void set_line_size(void *target, const char *value)
{
	cli_set_count(target, value);
	if (!heat.line_size || heat.line_size > 4096)
		cli_reject(value, "a number from 1 to 4096");
}

static const struct cli_option options[] = {
	{'f', "format", "FORMAT", set_format, &format,
	 "text (the default), svg, html, csv or sections"},
	{0, "before", "PROFILE", cli_set_string, &before, "draw this earlier profile alongside"},
	{0, "block-size", "SIZE", set_block_size, &heat.block_size,
	 "bytes in a block (default: 64; text and svg: to fit)"},
	{0, "line-size", "N", set_line_size, &heat.line_size, "blocks in a row"},
	{0, "min-address", "ADDRESS", cli_set_address, &heat.min_address,
	 "leave out what starts below ADDRESS"},
	{0, "max-address", "ADDRESS", cli_set_address, &heat.max_address,
	 "leave out what starts above ADDRESS"},
	{0},
};

static const struct cli cli = {
	.name = "pa-heatmap",
	.synopsis = "[OPTION]... [PROFILE | RECORDING]...",
	.summary = "Draw which parts of a binary's code ran, and how often.",
	.example = "pa-heatmap -f html -b app -o heat.html app.pa",
	.options = options,
	.shared = {profile_options},
	.settings = &settings,
};

static void write_maps(FILE *out, struct heatmap *maps, size_t count)
{
	struct picture picture = {.maps = maps, .count = count, .settings = heat};

	switch (format) {
	case OUTPUT_TEXT:
		picture_write_text(out, &picture);
		break;
	case OUTPUT_SVG:
		picture_write_svg(out, &picture);
		break;
	case OUTPUT_HTML:
		picture_write_html(out, &picture);
		break;
	case OUTPUT_CSV:
		heat_write_cumulative(out, maps->view, maps->image, &heat);
		break;
	default:
		heat_write_sections(out, maps->view, maps->image, &heat);
	}
}

int main(int argc, char **argv)
{
	char **operands = cli_parse(&cli, argc, argv);
	size_t count = before ? 2 : 1;
	static struct view views[2];
	static struct heatmap maps[2];

	if (before && format >= OUTPUT_CSV)
		die_usage("--before needs a picture: -f text, svg or html");
	if (heat.min_address > heat.max_address)
		die_usage("--min-address is above --max-address");
	if (before)
		view_load_pair(views, before, operands, &settings);
	else
		view_load(views, operands, &settings);
	heatmap_init(&maps[0], &views[0], NULL, &heat);
	if (before)
		heatmap_init(&maps[1], &views[1], maps[0].image, &heat);
	write_maps(cli_output(), maps, count);
	return cli_finish();
}
