#include "view/heatmap/heatmap.h"

#include "base/search.h"

enum {
	CLUSTER_GAP = 16 << 20
};

/* How strong the image's claim to be drawn is. */
static int preference(const struct view *view, const struct image *image, const struct image *like)
{
	if (image->named)
		return 3;
	if (!image_has_addresses(image, view))
		return -1;
	if (view->settings->module_key)
		return 2 * module_is_chosen(modules_at(&view->profile.modules, image->module),
					    view->settings->module_key);
	return like && !strcmp(image->label.text, like->label.text);
}

static struct image *choose_image(const struct view *view, const struct image *like)
{
	view_require_records(view);
	struct image *best = view->images.items[0];

	ARRAY_EACH(image, view->images) {
		int order = preference(view, *image, like) - preference(view, best, like);

		if (order > 0 || (!order && (*image)->count > best->count))
			best = *image;
	}
	if (!image_has_addresses(best, view))
		die("%s is known by its names alone, and has no addresses to draw",
		    best->label.text);
	if (view->settings->module_key && !preference(view, best, like))
		die("the profile has no records in a module '%s'",
		    printable(view->settings->module_key));
	return best;
}

/* Adds the part of the area that the settings admit, unless that is small and never ran. */
static void add_area(struct heatmap *map, struct area area, const struct heat_settings *settings)
{
	const struct image *image = map->image;
	double weight = 0;

	area.start = MAX(area.start, settings->min_address);
	area.end = MIN(area.end - 1, settings->max_address) + 1;
	if (area.start >= area.end)
		return;
	size_t first = ARRAY_COUNT_BELOW(image->ranges, start, area.start);

	area.ranges = image->ranges.items + first;
	area.range_count = ARRAY_COUNT_BELOW(image->ranges, start, area.end) - first;
	for (size_t i = 0; i < area.range_count; i++)
		weight += range_weight(&area.ranges[i]);
	area.share = percent(weight, image->weight);
	if (area.range_count || area.end - area.start > image->code_size / 100)
		*ARRAY_PUSH(map->areas) = area;
}

static void add_clusters(struct heatmap *map, const struct heat_settings *settings)
{
	struct area area = {.name = map->image->has_file ? "addresses" : "offsets"};

	ARRAY_EACH(range, map->image->ranges) {
		if (range_is_too_long(range) || range->end == UINT64_MAX)
			continue;
		if (area.end && range->start > area.end && range->start - area.end > CLUSTER_GAP) {
			add_area(map, area, settings);
			area.end = 0;
		}
		if (!area.end)
			area.start = range->start;
		area.end = MAX(area.end, range->end + 1);
	}
	if (area.end)
		add_area(map, area, settings);
}

static void add_areas(struct heatmap *map, const struct heat_settings *settings)
{
	ARRAY_EACH(section, map->image->sections)
		add_area(map,
			 (struct area){.name = section->name,
				       .start = section->vaddr,
				       .end = section->vaddr + section->size},
			 settings);
	if (!map->image->sections.count)
		add_clusters(map, settings);
}

static bool has_heat(const struct heatmap *map)
{
	ARRAY_EACH(area, map->areas)
		for (size_t i = 0; i < area->range_count; i++)
			if (!range_is_too_long(&area->ranges[i]))
				return true;
	return false;
}

void heatmap_init(struct heatmap *map, struct view *view, const struct image *like,
		  const struct heat_settings *settings)
{
	struct image *image = choose_image(view, like);
	bool narrowed = settings->min_address || settings->max_address < UINT64_MAX;

	image_open(image, view);
	if (!image->has_file)
		warning("drawing %s by offset%s: %s", image->label.text,
			image_has_names(image) ? "" : ", with no names", image->why_no_file);
	view_weigh(view);
	*map = (struct heatmap){.view = view, .image = image};
	if (image->ranges.count)
		add_areas(map, settings);
	if (!has_heat(map))
		die("nothing ran in the code of %s%s", image->label.text,
		    narrowed ? " between --min-address and --max-address" : "");
	map->footprint = image_footprint(image);
}

/* A run that leaves its function is false, so it counts for none. */
static void count_parts(struct area *area, const struct image *image, uint64_t block_size)
{
	const struct code_range *range = area->ranges, *end = range + area->range_count;
	heat_block_list blocks = {0};

	for (; range < end; blocks.count = 0) {
		const struct function *function = image_function(image, range->start);

		for (; range < end && image_function(image, range->start) == function; range++)
			if (function && range->possible)
				heat_blocks_add(&blocks, block_size, range, area->end);
		ARRAY_EACH(block, blocks)
			*ARRAY_PUSH(area->parts) =
				(struct heat_part){block->index, block->count, function};
	}
	ARRAY_RELEASE(blocks);
}

heat_part_list area_parts_of_block(const struct area *area, uint64_t index)
{
	size_t first = ARRAY_COUNT_BELOW(area->parts, index, index);
	size_t count = ARRAY_COUNT_BELOW(area->parts, index, index + 1) - first;

	return (heat_part_list){.items = count ? area->parts.items + first : NULL, .count = count};
}

void heatmap_count(struct heatmap *map, uint64_t block_size)
{
	ARRAY_EACH(area, map->areas) {
		for (size_t i = 0; i < area->range_count; i++)
			heat_blocks_add(&area->blocks, block_size, &area->ranges[i], area->end);
		count_parts(area, map->image, block_size);
		ARRAY_EACH(block, area->blocks) {
			map->hottest = MAX(map->hottest, block->count);
			map->total += (double)block->count;
		}
	}
}
