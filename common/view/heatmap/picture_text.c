/* A heatmap for a terminal: one character for each block. */
#include <inttypes.h>
#include <math.h>

#include "base/escape.h"
#include "base/io/output.h"
#include "view/display.h"
#include "view/heatmap/picture.h"
#include "view/naming.h"

enum {
	LEVELS = 6,
	SCREEN_ROWS = 40,
	NAME_ROOM = 16,	      /* the least that a row's function should get */
	QUIET_ROWS_SHOWN = 2, /* more than this many empty rows become one line */
};

/* Level 0 is code that did not run, and the one past LEVELS is no code. */
static const char glyphs[] = ".-+o*#@ ";
static const int colours[] = {236, 61, 97, 168, 209, 214, 228}; /* of xterm's 256 */

struct sheet {
	struct buffer text, scratch;
	struct terminal terminal;
	const struct picture *picture;
	const struct heatmap *map;
	uint64_t bounds[LEVELS + 1]; /* the highest count of each level */
	int address_digits;
	int pen; /* the level whose colour is on, or -1 */
};

/* BOLT's ranges: level k ends at the k/6th power of the hottest count, and no lower than k. */
static void set_bounds(struct sheet *sheet)
{
	struct heat_scale scale = picture_scale(sheet->picture, sheet->map);

	for (int level = 1; level <= LEVELS; level++) {
		double bound = scale.least * pow(scale.most / scale.least, (double)level / LEVELS);

		sheet->bounds[level] =
			MAX((uint64_t)fmin(bound, 0x1p63), sheet->bounds[level - 1] + 1);
	}
	sheet->bounds[LEVELS] = MAX(sheet->bounds[LEVELS], sheet->map->hottest);
}

static int level_of(const struct sheet *sheet, uint64_t count)
{
	int level = 0;

	while (count > sheet->bounds[level])
		level++;
	return level;
}

static void lift_pen(struct sheet *sheet)
{
	buffer_put(&sheet->text, sheet->pen < 0 ? "" : sheet->terminal.plain);
	sheet->pen = -1;
}

/* In colour a glyph hides in a solid cell, and still shows when the text is copied. */
static void put_cell(struct sheet *sheet, int level)
{
	if (level > LEVELS) {
		lift_pen(sheet);
	} else if (sheet->terminal.colour && level != sheet->pen) {
		buffer_printf(&sheet->text, "\33[38;5;%d;48;5;%dm", colours[level], colours[level]);
		sheet->pen = level;
	}
	buffer_put_char(&sheet->text, glyphs[level]);
}

static void put_scratch(struct sheet *sheet, const char *style)
{
	buffer_put(&sheet->text, style);
	escape_message(&sheet->text, buffer_span(&sheet->scratch));
	buffer_put(&sheet->text, *style ? sheet->terminal.plain : "");
	sheet->scratch.count = 0;
}

static void put_header(struct sheet *sheet)
{
	const struct picture *picture = sheet->picture;

	picture_put_title(&sheet->scratch, picture, sheet->map);
	put_scratch(sheet, sheet->terminal.bold);
	buffer_put(&sheet->text, "  ");
	heatmap_put_summary(&sheet->text, sheet->map);
	buffer_printf(&sheet->text, "\n%s per block of %s, up to:\n", heatmap_unit(sheet->map, 0),
		      figure_size(picture->settings.block_size).text);
	for (int level = 0; level <= LEVELS; level++) {
		buffer_put(&sheet->text, "  ");
		put_cell(sheet, level);
		lift_pen(sheet);
		buffer_printf(&sheet->text, " %s", figure_count(sheet->bounds[level]).text);
	}
	buffer_put_char(&sheet->text, '\n');
}

static void put_row_function(struct sheet *sheet, const struct heat_block *blocks, size_t count)
{
	const struct function *function = blocks_function(sheet->map, blocks, count);
	uint64_t used = (uint64_t)sheet->address_digits + sheet->picture->settings.line_size + 4;
	uint64_t columns = sheet->terminal.columns;

	if (!function)
		return;
	buffer_put_char(&sheet->text, ' ');
	display_name_of_function(&sheet->scratch, sheet->map->image, function, NAME_BRIEF);
	display_name_fit(&sheet->text, buffer_span(&sheet->scratch),
			 used < columns ? columns - used : 40);
	sheet->scratch.count = 0;
}

/* `next` is the area's first block that is not drawn yet. Returns its new value. */
static size_t put_row(struct sheet *sheet, const struct area *area, uint64_t row, size_t next)
{
	const struct heat_settings *settings = &sheet->picture->settings;
	const struct heat_block *blocks = area->blocks.items;
	size_t first = next;

	buffer_printf(&sheet->text, "%s0x%0*" PRIx64 "%s ", sheet->terminal.faint,
		      sheet->address_digits, row * picture_row_size(sheet->picture),
		      sheet->terminal.plain);
	for (uint64_t column = 0; column < settings->line_size; column++) {
		uint64_t index = row * settings->line_size + column;
		bool is_code = index >= area->start / settings->block_size &&
			       index <= (area->end - 1) / settings->block_size;

		if (next < area->blocks.count && blocks[next].index == index)
			put_cell(sheet, level_of(sheet, blocks[next++].count));
		else
			put_cell(sheet, is_code ? 0 : LEVELS + 1);
	}
	lift_pen(sheet);
	if (next > first)
		put_row_function(sheet, &blocks[first], next - first);
	while (sheet->text.items[sheet->text.count - 1] == ' ')
		sheet->text.count--;
	buffer_put_char(&sheet->text, '\n');
	return next;
}

static void put_area(struct sheet *sheet, const struct area *area)
{
	uint64_t row_size = picture_row_size(sheet->picture);
	uint64_t row = area->start / row_size, end = row + area_rows(area, row_size);

	buffer_put_char(&sheet->text, '\n');
	buffer_put(&sheet->scratch, area->name);
	put_scratch(sheet, sheet->terminal.bold);
	buffer_put(&sheet->text, "  ");
	area_put_summary(&sheet->text, area);
	buffer_put_char(&sheet->text, '\n');
	for (size_t next = 0; row < end && area->blocks.count;) {
		uint64_t hot_row = next < area->blocks.count
					   ? area->blocks.items[next].index /
						     sheet->picture->settings.line_size
					   : end;

		if (hot_row - row <= QUIET_ROWS_SHOWN) {
			next = put_row(sheet, area, row++, next);
			continue;
		}
		buffer_printf(&sheet->text, "%s%*s (%s empty rows)%s\n", sheet->terminal.faint,
			      sheet->address_digits + 2, ":", figure_count(hot_row - row).text,
			      sheet->terminal.plain);
		row = hot_row;
	}
}

void picture_write_text(FILE *out, struct picture *picture)
{
	struct sheet sheet = {.terminal = terminal_of(out), .picture = picture, .pen = -1};
	uint64_t line_size = 32;

	sheet.address_digits = picture_address_digits(picture);
	while (line_size < 256 && 2 * line_size + (unsigned)sheet.address_digits + 4 + NAME_ROOM <=
					  sheet.terminal.columns)
		line_size *= 2;
	picture_count(picture, line_size, SCREEN_ROWS);
	for (size_t i = 0; i < picture->count; i++) {
		sheet.map = &picture->maps[i];
		set_bounds(&sheet);
		buffer_put(&sheet.text, i ? "\n\n" : "");
		put_header(&sheet);
		ARRAY_EACH(area, sheet.map->areas)
			put_area(&sheet, area);
		output_drain(out, &sheet.text);
	}
	buffer_release(&sheet.text);
	buffer_release(&sheet.scratch);
}
