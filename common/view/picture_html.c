/* A heatmap as one web page. This file supplies the data; page.js describes and draws it. */
#include <inttypes.h>

#include "base/output.h"
#include "view/display.h"
#include "view/embed.h"
#include "view/naming.h"
#include "view/picture.h"

EMBED_TEXT(page_markup, "page.html");
EMBED_TEXT(page_style, "page.css");
EMBED_TEXT(page_script, "page.js");

enum {
	NAME_LIMIT = 100,
	/* In a binary with more functions, those that did not run are left out, to keep the page
	 * small. */
	ALL_FUNCTIONS_LIMIT = 20000,
};

struct page {
	struct buffer text, scratch, fitted;
	const struct picture *picture;
};

/* Writes out `scratch` as a member of an object that has more. */
static void put_string(struct page *page, const char *key)
{
	buffer_printf(&page->text, "\"%s\":", key);
	json_put(&page->text, buffer_string(&page->scratch));
	buffer_put(&page->text, ",\n");
	page->scratch.count = 0;
}

static void close_list(struct buffer *text)
{
	text->count -= text->items[text->count - 1] == ',';
	buffer_put_char(text, ']');
}

static void put_blocks(struct page *page, const struct area *area)
{
	uint64_t previous = area->start / page->picture->settings.block_size;

	buffer_put(&page->text, "\"blocks\":[");
	ARRAY_EACH(block, area->blocks) {
		buffer_printf(&page->text, "%" PRIu64 ",%" PRIu64 ",", block->index - previous,
			      block->count);
		previous = block->index;
	}
	close_list(&page->text);
}

static void put_function(struct page *page, const struct image *image, const struct area *area,
			 const struct function *function, double weight)
{
	buffer_printf(&page->text, "\n[%" PRIu64 ",%u,%.3g,", function->vaddr - area->start,
		      function->extent, percent(weight, image->weight));
	function_name_put(&page->scratch, image, function, NAME_BRIEF);
	name_put_fitted(&page->fitted, buffer_span(&page->scratch), NAME_LIMIT);
	json_put_escaped(&page->text, buffer_span(&page->fitted));
	buffer_put(&page->text, "],");
	page->scratch.count = page->fitted.count = 0;
}

static void put_functions(struct page *page, const struct image *image, const struct area *area)
{
	const struct code_run *run = area->runs, *runs_end = run + area->run_count;

	buffer_put(&page->text, "\"functions\":[");
	ARRAY_EACH(function, image->functions.list) {
		uint64_t end = function->vaddr + function->extent;
		bool ran = run < runs_end && run->start < end;
		double weight = 0;

		if (end <= area->start || function->vaddr >= area->end)
			continue;
		for (; run < runs_end && run->start < end; run++)
			weight += run->start >= function->vaddr ? run_weight(run) : 0;
		if (ran || image->functions.list.count <= ALL_FUNCTIONS_LIMIT)
			put_function(page, image, area, function, weight);
	}
	close_list(&page->text);
}

static void put_area(struct page *page, const struct image *image, const struct area *area)
{
	buffer_put(&page->text, "\n{");
	buffer_put(&page->scratch, area->name);
	put_string(page, "name");
	area_put_summary(&page->scratch, area);
	put_string(page, "summary");
	buffer_printf(&page->text, "\"start\":\"0x%" PRIx64 "\",\"size\":%" PRIu64 ",\n",
		      area->start, area->end - area->start);
	put_blocks(page, area);
	buffer_put(&page->text, ",\n");
	put_functions(page, image, area);
	buffer_put(&page->text, "},");
}

static void put_map(struct page *page, const struct heatmap *map)
{
	struct heat_scale scale = picture_scale(page->picture, map);

	buffer_put(&page->text, "\n{");
	picture_put_title(&page->scratch, page->picture, map);
	put_string(page, "title");
	buffer_put(&page->scratch, image_path(map->image, map->view));
	put_string(page, "path");
	heatmap_put_summary(&page->scratch, map);
	put_string(page, "summary");
	buffer_printf(&page->text, "\"unit\":\"%s\",\"units\":\"%s\",", heatmap_unit(map, 1),
		      heatmap_unit(map, 0));
	buffer_printf(&page->text, "\"least\":%.17g,\"most\":%.17g,\"areas\":[", scale.least,
		      scale.most);
	ARRAY_EACH(area, map->areas)
		put_area(page, map->image, area);
	close_list(&page->text);
	buffer_put(&page->text, "},");
}

static void put_data(struct page *page)
{
	const struct picture *picture = page->picture;

	buffer_printf(&page->text,
		      "{\"blockSize\":%" PRIu64 ",\"lineSize\":%" PRIu64 ",\"shades\":[",
		      picture->settings.block_size, picture->settings.line_size);
	for (unsigned shade = 0; shade < SHADES; shade++)
		buffer_printf(&page->text, "\"#%06x\",", shade_colour(shade));
	close_list(&page->text);
	buffer_put(&page->text, ",\"maps\":[");
	for (size_t i = 0; i < picture->count; i++)
		put_map(page, &picture->maps[i]);
	close_list(&page->text);
	buffer_put(&page->text, "}\n");
}

void picture_write_html(FILE *out, struct picture *picture)
{
	struct page page = {.picture = picture};
	struct span markup = span_of(page_markup);

	picture_count(picture, picture->count > 1 ? 64 : 128, UINT64_MAX);
	while (!span_empty(markup)) {
		struct span line = span_take_line(&markup);

		if (span_is(line, "@STYLE@"))
			buffer_put(&page.text, page_style);
		else if (span_is(line, "@DATA@"))
			put_data(&page);
		else if (span_is(line, "@SCRIPT@"))
			buffer_put(&page.text, page_script);
		else
			buffer_printf(&page.text, "%.*s\n", (int)span_length(line), line.at);
	}
	output_drain(out, &page.text);
	buffer_release(&page.text);
	buffer_release(&page.scratch);
	buffer_release(&page.fitted);
}
