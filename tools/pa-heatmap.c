#include "view/heat_tables.h"
#include "view/picture.h"

enum output {
	OUTPUT_TEXT,
	OUTPUT_SVG,
	OUTPUT_HTML,
	OUTPUT_CSV,
	OUTPUT_SECTIONS,
};

static struct cli_choice format = {
	(const char *const[]){"text", "svg", "html", "csv", "sections", NULL}};
static struct heat_settings settings = {.max_address = UINT64_MAX};
static const char *before;

static void set_block_size(void *target, const char *value)
{
	cli_set_size(target, value);
	if (!settings.block_size || settings.block_size > 1 << 30)
		cli_reject(value, "a size from 1 to 1G");
}

static void set_line_size(void *target, const char *value)
{
	cli_set_count(target, value);
	if (!settings.line_size || settings.line_size > 4096)
		cli_reject(value, "a number from 1 to 4096");
}

static const struct cli_option options[] = {
	{'f', "format", "FORMAT", cli_set_choice, &format,
	 "text (the default), svg, html, csv or sections"},
	{0, "before", "PROFILE", cli_set_string, &before, "draw this earlier profile alongside"},
	{0, "block-size", "SIZE", set_block_size, &settings.block_size,
	 "bytes in a block (default: 64; text and svg: to fit)"},
	{0, "line-size", "N", set_line_size, &settings.line_size, "blocks in a row"},
	{0, "min-address", "ADDRESS", cli_set_address, &settings.min_address,
	 "leave out what starts below ADDRESS"},
	{0, "max-address", "ADDRESS", cli_set_address, &settings.max_address,
	 "leave out what starts above ADDRESS"},
	{0},
};

static const struct cli cli = {
	.name = "pa-heatmap",
	.synopsis = "[OPTION]... [PROFILE]...",
	.summary = "Draw which parts of a binary's code ran, and how often.",
	.example = "pa-heatmap -f html -b app -o heat.html app.pa",
	.tables = {options, VIEW_OPTIONS},
};

static void write_maps(FILE *out, struct heatmap *maps, size_t count)
{
	struct picture picture = {maps, count, settings};

	switch (format.chosen) {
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
		heat_write_cumulative(out, maps->view, maps->image, &settings);
		break;
	default:
		heat_write_sections(out, maps->view, maps->image, &settings);
	}
}

int main(int argc, char **argv)
{
	char **operands = cli_parse(&cli, argc, argv);
	size_t count = before ? 2 : 1;
	struct view views[2];
	struct heatmap maps[2];

	if (before && format.chosen >= OUTPUT_CSV)
		die_usage("--before needs a picture: -f text, svg or html");
	if (settings.min_address > settings.max_address)
		die_usage("--min-address is above --max-address");
	if (before)
		view_load_pair(&views[0], (char *[]){(char *)before, NULL}, &views[1], operands);
	else
		view_load(&views[0], operands);
	heatmap_init(&maps[0], &views[0], NULL, &settings);
	if (before)
		heatmap_init(&maps[1], &views[1], maps[0].image, &settings);
	write_maps(cli_output(), maps, count);
	for (size_t i = 0; i < count; i++) {
		heatmap_release(&maps[i]);
		view_release(&views[i]);
	}
	return cli_finish();
}
