/* A heatmap as one web page. This file supplies the data; page_data.js describes it. */
#include <inttypes.h>

#include "base/io/output.h"
#include "base/json.h"
#include "view/heatmap/embed.h"
#include "view/heatmap/picture.h"
#include "view/naming.h"

EMBED_TEXT(page_markup, "page.html");
EMBED_TEXT(page_style, "page.css");
EMBED_TEXT(data_script, "page_data.js");
EMBED_TEXT(map_script, "page_map.js");
EMBED_TEXT(cursor_script, "page_cursor.js");
EMBED_TEXT(page_script, "page.js");

enum {
	NAME_LIMIT = 100,
	/* With more functions, only those that ran are listed, to keep the page small. */
	ALL_FUNCTIONS_LIMIT = 20000,
};

struct page {
	struct json json;
	struct buffer scratch, fitted;
	const struct picture *picture;
};

/* Writes out `scratch`, and ends the line. */
static void put_string(struct page *page, const char *key)
{
	json_string(&page->json, key, buffer_string(&page->scratch));
	json_break(&page->json, "\n");
	page->scratch.count = 0;
}

static void open_line(struct json *json, char bracket)
{
	json_break(json, "\n");
	json_open(json, NULL, bracket);
}

static void put_blocks(struct page *page, const struct area *area)
{
	uint64_t previous = area->start / page->picture->settings.block_size;

	json_open(&page->json, "blocks", '[');
	ARRAY_EACH(block, area->blocks) {
		json_count(&page->json, NULL, block->index - previous);
		json_count(&page->json, NULL, block->count);
		previous = block->index;
	}
	json_close(&page->json, ']');
}

static uint64_t own_count(const struct page *page, const struct area *area,
			  const struct function *function, uint64_t vaddr)
{
	heat_part_list parts =
		area_parts_of_block(area, vaddr / page->picture->settings.block_size);

	ARRAY_EACH(part, parts)
		if (part->function == function)
			return part->count;
	return 0;
}

static void put_function(struct page *page, const struct image *image, const struct area *area,
			 const struct function *function, double weight)
{
	open_line(&page->json, '[');
	json_count(&page->json, NULL, function->vaddr - area->start);
	json_count(&page->json, NULL, function->extent);
	buffer_printf(json_value(&page->json, NULL), "%.3g", percent(weight, image->weight));
	display_name_of_function(&page->scratch, image, function, NAME_BRIEF);
	display_name_fit(&page->fitted, buffer_span(&page->scratch), NAME_LIMIT);
	json_escaped(&page->json, NULL, buffer_span(&page->fitted));
	if (weight > 0) {
		json_count(&page->json, NULL, own_count(page, area, function, function->vaddr));
		json_count(&page->json, NULL,
			   own_count(page, area, function, function->vaddr + function->extent - 1));
	}
	json_close(&page->json, ']');
	page->scratch.count = page->fitted.count = 0;
}

static void put_functions(struct page *page, const struct image *image, const struct area *area)
{
	const struct code_range *range = area->ranges, *ranges_end = range + area->range_count;

	json_open(&page->json, "functions", '[');
	ARRAY_EACH(function, image_functions(image)->list) {
		uint64_t end = function->vaddr + function->extent;
		bool ran = range < ranges_end && range->start < end;
		double weight = 0;

		if (end <= area->start || function->vaddr >= area->end)
			continue;
		for (; range < ranges_end && range->start < end; range++)
			weight += range->start >= function->vaddr ? range_weight(range) : 0;
		if (ran || image_functions(image)->list.count <= ALL_FUNCTIONS_LIMIT)
			put_function(page, image, area, function, weight);
	}
	json_close(&page->json, ']');
}

static void put_area(struct page *page, const struct image *image, const struct area *area)
{
	open_line(&page->json, '{');
	buffer_put(&page->scratch, area->name);
	put_string(page, "name");
	area_put_summary(&page->scratch, area);
	put_string(page, "summary");
	buffer_printf(json_value(&page->json, "start"), "\"0x%" PRIx64 "\"", area->start);
	json_count(&page->json, "size", area->end - area->start);
	json_break(&page->json, "\n");
	put_blocks(page, area);
	json_break(&page->json, "\n");
	put_functions(page, image, area);
	json_close(&page->json, '}');
}

static void put_map(struct page *page, const struct heatmap *map)
{
	struct heat_scale scale = picture_scale(page->picture, map);

	open_line(&page->json, '{');
	picture_put_title(&page->scratch, page->picture, map);
	put_string(page, "title");
	buffer_put(&page->scratch, image_path(map->image, map->view));
	put_string(page, "path");
	heatmap_put_summary(&page->scratch, map);
	put_string(page, "summary");
	json_string(&page->json, "unit", heatmap_unit(map, 1));
	json_string(&page->json, "units", heatmap_unit(map, 0));
	buffer_printf(json_value(&page->json, "least"), "%.17g", scale.least);
	buffer_printf(json_value(&page->json, "most"), "%.17g", scale.most);
	json_count(&page->json, "hotBytes", map->footprint.bytes);
	json_count(&page->json, "hotPages", map->footprint.pages);
	json_open(&page->json, "areas", '[');
	ARRAY_EACH(area, map->areas)
		put_area(page, map->image, area);
	json_close(&page->json, ']');
	json_close(&page->json, '}');
}

static void put_data(struct page *page)
{
	const struct picture *picture = page->picture;

	json_open(&page->json, NULL, '{');
	json_count(&page->json, "blockSize", picture->settings.block_size);
	json_count(&page->json, "lineSize", picture->settings.line_size);
	json_open(&page->json, "shades", '[');
	for (unsigned shade = 0; shade < SHADES; shade++)
		buffer_printf(json_value(&page->json, NULL), "\"#%06x\"", shade_colour(shade));
	json_close(&page->json, ']');
	json_open(&page->json, "maps", '[');
	for (size_t i = 0; i < picture->count; i++)
		put_map(page, &picture->maps[i]);
	json_close(&page->json, ']');
	buffer_put(&page->json.text, "}\n");
}

void picture_write_html(FILE *out, struct picture *picture)
{
	struct page page = {.picture = picture};
	struct span markup = span_of(page_markup);

	picture_count(picture, picture->count > 1 ? 64 : 128, UINT64_MAX);
	while (!span_empty(markup)) {
		struct span line = span_take_line(&markup);

		if (span_is(line, "@STYLE@"))
			buffer_put(&page.json.text, page_style);
		else if (span_is(line, "@DATA@"))
			put_data(&page);
		else if (span_is(line, "@SCRIPT@"))
			buffer_printf(&page.json.text, "%s\n%s\n%s\n%s", data_script, map_script,
				      cursor_script, page_script);
		else
			buffer_printf(&page.json.text, "%.*s\n", (int)span_length(line), line.at);
	}
	output_drain_and_release(out, &page.json.text);
	buffer_release(&page.scratch);
	buffer_release(&page.fitted);
}
