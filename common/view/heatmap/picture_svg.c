/* A heatmap as SVG. It is complete as an image; opened alone, its script adds search and zoom. */
#include <inttypes.h>
#include <math.h>

#include "base/io/output.h"
#include "view/display.h"
#include "view/heatmap/embed.h"
#include "view/heatmap/picture.h"
#include "view/naming.h"

EMBED_TEXT(drawing_style, "drawing.css");
EMBED_TEXT(drawing_script, "drawing.js");

/* Lengths are in pixels. */
enum {
	MARGIN = 20,
	GRID_WIDTH = 768, /* of one map alone; two get half of it each */
	HEADER_HEIGHT = 88,
	HEADING_HEIGHT = 26,
	LEGEND_SHADE_WIDTH = 12,
	LABEL_SPACING = 14,
	CHARACTER_WIDTH = 6,
	NAME_LIMIT = 120,
	MOST_ROWS = 64,
};

struct drawing {
	struct buffer text, scratch;
	const struct picture *picture;
	const struct heatmap *map;
	struct heat_scale scale;
	uint64_t cell, grid_x, panel_width;
	uint64_t y; /* how far down the current map has come */
};

/* Writes out `scratch` as a line of text. */
static void put_text(struct drawing *drawing, const char *class, uint64_t x, uint64_t y)
{
	buffer_printf(&drawing->text, "<text class=\"%s\" x=\"%" PRIu64 "\" y=\"%" PRIu64 "\">",
		      class, x, y);
	xml_put(&drawing->text, buffer_string(&drawing->scratch));
	buffer_put(&drawing->text, "</text>\n");
	drawing->scratch.count = 0;
}

static void open_rect(struct drawing *drawing, uint64_t x, uint64_t y, uint64_t width,
		      uint64_t height)
{
	buffer_printf(&drawing->text,
		      "<rect x=\"%" PRIu64 "\" y=\"%" PRIu64 "\" width=\"%" PRIu64
		      "\" height=\"%" PRIu64 "\"",
		      x, y, width, height);
}

static void put_legend(struct drawing *drawing, uint64_t y)
{
	uint64_t width = (uint64_t)SHADES * LEGEND_SHADE_WIDTH, free_x = 0;
	int power = 0;

	for (unsigned shade = 0; shade < SHADES; shade++) {
		open_rect(drawing, (uint64_t)shade * LEGEND_SHADE_WIDTH, y, LEGEND_SHADE_WIDTH, 10);
		buffer_printf(&drawing->text, " fill=\"#%06x\"/>\n", shade_colour(shade));
	}
	for (double count; (count = pow(10, power)) <= drawing->scale.most; power++) {
		uint64_t x = (uint64_t)(heat_of(&drawing->scale, count) * (double)width);

		if (x < free_x)
			continue;
		buffer_printf(&drawing->scratch, "%.0f%.*s", pow(10, power % 3), power >= 3,
			      &" KMBTPE"[power / 3]);
		put_text(drawing, "tick", x, y + 23);
		free_x = x + 30;
	}
	buffer_printf(&drawing->scratch, "%s per block of %s", heatmap_unit(drawing->map, 0),
		      figure_size(drawing->picture->settings.block_size).text);
	put_text(drawing, "note", width + 20, y + 9);
	open_rect(drawing, width + 20, y + 15, LEGEND_SHADE_WIDTH, 10);
	buffer_put(&drawing->text, " class=\"ground\"/>\n");
	buffer_put(&drawing->scratch, "never seen to run");
	put_text(drawing, "note", width + 26 + LEGEND_SHADE_WIDTH, y + 24);
}

static void put_function_name(struct drawing *drawing, const struct function *function,
			      size_t width)
{
	struct buffer fitted = {0};

	display_name_of_function(&drawing->scratch, drawing->map->image, function, NAME_BRIEF);
	display_name_fit(&fitted, buffer_span(&drawing->scratch), width);
	xml_put_escaped(&drawing->text, buffer_span(&fitted));
	buffer_release(&fitted);
	drawing->scratch.count = 0;
}

/* Cells are counted from the start of the area's first row. */
static void open_cells(struct drawing *drawing, uint64_t first, uint64_t columns, uint64_t rows)
{
	uint64_t line_size = drawing->picture->settings.line_size, cell = drawing->cell;

	open_rect(drawing, drawing->grid_x + first % line_size * cell,
		  drawing->y + first / line_size * cell, columns * cell, rows * cell);
}

/* The code that did not run: the rest of the first row, whole rows, and the start of the last. */
static void put_ground(struct drawing *drawing, uint64_t first, uint64_t end)
{
	uint64_t line_size = drawing->picture->settings.line_size;

	while (first < end) {
		uint64_t columns = MIN(line_size - first % line_size, end - first);
		uint64_t rows = columns == line_size ? (end - first) / line_size : 1;

		open_cells(drawing, first, columns, rows);
		buffer_put(&drawing->text, " class=\"ground\"/>\n");
		first += columns * rows;
	}
}

/* The tooltip has the function that ran most. The others are there for the search. */
static void put_block(struct drawing *drawing, const struct area *area,
		      const struct heat_block *block, uint64_t origin)
{
	heat_part_list parts = area_parts_of_block(area, block->index);
	const struct heat_part *chief = parts.items;

	ARRAY_EACH(part, parts)
		chief = part->count > chief->count ? part : chief;
	open_cells(drawing, block->index - origin, 1, 1);
	buffer_printf(&drawing->text, " fill=\"#%06x\"><title>",
		      shade_colour(shade_of(&drawing->scale, block->count)));
	put_function_name(drawing, chief ? chief->function : NULL, NAME_LIMIT);
	buffer_printf(&drawing->text, "\n%s %s at 0x%" PRIx64 "</title>",
		      figure_count(block->count).text, heatmap_unit(drawing->map, block->count),
		      block->index * drawing->picture->settings.block_size);
	ARRAY_EACH(part, parts) {
		if (part == chief)
			continue;
		buffer_put(&drawing->text, "<desc>");
		put_function_name(drawing, part->function, NAME_LIMIT);
		buffer_put(&drawing->text, "</desc>");
	}
	buffer_put(&drawing->text, "</rect>\n");
}

/* Beside each band of rows, its address and the function that ran most in it. */
static void put_margins(struct drawing *drawing, const struct area *area)
{
	const struct heat_settings *settings = &drawing->picture->settings;
	uint64_t row_size = picture_row_size(drawing->picture), top = area->start / row_size;
	uint64_t name_x = drawing->grid_x + settings->line_size * drawing->cell + 8, band = 1;
	const struct heat_block *blocks = area->blocks.items;
	const struct function *named = NULL;

	while (band * drawing->cell < LABEL_SPACING - 2)
		band *= 2;
	for (size_t first = 0, end; first < area->blocks.count; first = end) {
		uint64_t row = (blocks[first].index / settings->line_size - top) / band * band;
		uint64_t y = drawing->y + row * drawing->cell + 9;

		for (end = first; end < area->blocks.count &&
				  blocks[end].index / settings->line_size - top < row + band;)
			end++;
		const struct function *function =
			blocks_function(drawing->map, &blocks[first], end - first);

		buffer_printf(&drawing->scratch, "%" PRIx64, (top + row) * row_size);
		put_text(drawing, "address", drawing->grid_x - 8, y);
		if (!function || function == named)
			continue;
		named = function;
		buffer_printf(&drawing->text,
			      "<text class=\"name\" x=\"%" PRIu64 "\" y=\"%" PRIu64 "\">", name_x,
			      y);
		put_function_name(drawing, function,
				  (drawing->panel_width - name_x) / CHARACTER_WIDTH);
		buffer_put(&drawing->text, "</text>\n");
	}
}

static void put_area(struct drawing *drawing, const struct area *area)
{
	const struct heat_settings *settings = &drawing->picture->settings;
	uint64_t row_size = picture_row_size(drawing->picture);
	uint64_t origin = area->start / row_size * settings->line_size;

	drawing->y += HEADING_HEIGHT;
	buffer_printf(&drawing->scratch, "%s: ", area->name);
	area_put_summary(&drawing->scratch, area);
	put_text(drawing, "section", drawing->grid_x, drawing->y - 6);
	put_ground(drawing, area->start / settings->block_size - origin,
		   (area->end - 1) / settings->block_size + 1 - origin);
	put_margins(drawing, area);
	ARRAY_EACH(block, area->blocks)
		put_block(drawing, area, block, origin);
	drawing->y += area_rows(area, row_size) * drawing->cell;
}

static void put_map(struct drawing *drawing, size_t index)
{
	drawing->map = &drawing->picture->maps[index];
	drawing->scale = picture_scale(drawing->picture, drawing->map);
	drawing->y = HEADER_HEIGHT - 10;
	buffer_printf(&drawing->text, "<g transform=\"translate(%" PRIu64 " %d)\">\n",
		      MARGIN + index * (drawing->panel_width + MARGIN), MARGIN);
	picture_put_title(&drawing->scratch, drawing->picture, drawing->map);
	put_text(drawing, "title", 0, 14);
	heatmap_put_summary(&drawing->scratch, drawing->map);
	put_text(drawing, "note", 0, 34);
	put_legend(drawing, 48);
	ARRAY_EACH(area, drawing->map->areas)
		put_area(drawing, area);
	buffer_put(&drawing->text, "</g>\n");
}

void picture_write_svg(FILE *out, struct picture *picture)
{
	struct drawing drawing = {.picture = picture};
	uint64_t grid_width = GRID_WIDTH / picture->count, height = 0;

	picture_count(picture, picture->count > 1 ? 64 : 128, MOST_ROWS);
	drawing.cell = MIN(MAX(grid_width / picture->settings.line_size, 2), 24);
	drawing.grid_x = (uint64_t)picture_address_digits(picture) * CHARACTER_WIDTH + 8;
	drawing.panel_width = drawing.grid_x + 170 +
			      MAX(picture->settings.line_size * drawing.cell, GRID_WIDTH / 2);
	for (size_t i = 0; i < picture->count; i++) {
		put_map(&drawing, i);
		height = MAX(height, MARGIN + drawing.y + MARGIN);
	}
	uint64_t width = MARGIN + picture->count * (drawing.panel_width + MARGIN);

	fprintf(out,
		"<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%" PRIu64 "\" height=\"%" PRIu64
		"\" viewBox=\"0 0 %" PRIu64 " %" PRIu64 "\">\n<style>\n%s</style>\n"
		"<rect class=\"paper\" width=\"%" PRIu64 "\" height=\"%" PRIu64 "\" rx=\"8\"/>\n",
		width, height, width, height, drawing_style, width, height);
	output_drain(out, &drawing.text);
	fprintf(out, "<script><![CDATA[\n%s]]></script>\n</svg>\n", drawing_script);
	buffer_release(&drawing.text);
	buffer_release(&drawing.scratch);
}
