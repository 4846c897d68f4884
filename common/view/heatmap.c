#include "view/heatmap.h"

#include "base/search.h"

enum {
	CLUSTER_GAP = 16 << 20
};

static int preference(const struct view *view, const struct image *image, const struct image *like)
{
	if (image->named)
		return 3;
	if (target_settings.module_key)
		return 2 * module_is_chosen(modules_at(&view->profile.modules, image->module));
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
	if (target_settings.module_key && !preference(view, best, like))
		die("the profile has no records in a module '%s'",
		    printable(target_settings.module_key));
	return best;
}

static int compare_sections(const void *left, const void *right)
{
	const struct elf_section *a = left, *b = right;

	return COMPARE(a->vaddr, b->vaddr);
}

section_list image_code_sections(const struct image *image)
{
	section_list sections = {0};

	ARRAY_EACH(section, image->file.sections)
		if (section_is_code(section) && section->vaddr + section->size > section->vaddr)
			*ARRAY_PUSH(sections) = *section;
	ARRAY_SORT(sections, compare_sections);
	return sections;
}

/* Adds the part of the addresses that the settings admit, unless it is too dull to draw. */
static void add_area(struct heatmap *map, struct area area, const struct heat_settings *settings)
{
	const struct image *image = map->image;
	double weight = 0;

	area.start = MAX(area.start, settings->min_address);
	area.end = MIN(area.end - 1, settings->max_address) + 1;
	if (area.start >= area.end)
		return;
	size_t first = ARRAY_COUNT_BELOW(image->runs, start, area.start);

	area.runs = image->runs.items + first;
	area.run_count = ARRAY_COUNT_BELOW(image->runs, start, area.end) - first;
	for (size_t i = 0; i < area.run_count; i++)
		weight += run_weight(&area.runs[i]);
	area.share = percent(weight, image->weight);
	if (area.run_count || area.end - area.start > image_code_size(image) / 100)
		*ARRAY_PUSH(map->areas) = area;
}

static void add_clusters(struct heatmap *map, const struct heat_settings *settings)
{
	struct area area = {map->image->has_file ? "addresses" : "offsets"};

	ARRAY_EACH(run, map->image->runs) {
		if (run->end - run->start > RUN_LIMIT || run->end == UINT64_MAX)
			continue;
		if (area.end && run->start > area.end && run->start - area.end > CLUSTER_GAP) {
			add_area(map, area, settings);
			area.end = 0;
		}
		if (!area.end)
			area.start = run->start;
		area.end = MAX(area.end, run->end + 1);
	}
	if (area.end)
		add_area(map, area, settings);
}

static void add_areas(struct heatmap *map, const struct heat_settings *settings)
{
	section_list sections = image_code_sections(map->image);

	ARRAY_EACH(section, sections)
		add_area(map,
			 (struct area){section->name, section->vaddr,
				       section->vaddr + section->size},
			 settings);
	if (!sections.count)
		add_clusters(map, settings);
	ARRAY_RELEASE(sections);
}

static bool has_heat(const struct heatmap *map)
{
	ARRAY_EACH(area, map->areas)
		for (size_t i = 0; i < area->run_count; i++)
			if (area->runs[i].end - area->runs[i].start <= RUN_LIMIT)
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
		warning("drawing %s by offset, with no names: %s", image->label.text,
			image->why_no_file);
	view_weigh(view);
	*map = (struct heatmap){view, image};
	if (image->runs.count)
		add_areas(map, settings);
	if (!has_heat(map))
		die("nothing ran in the code of %s%s", image->label.text,
		    narrowed ? " between --min-address and --max-address" : "");
	map->footprint = image_footprint(image);
}

void heatmap_count(struct heatmap *map, uint64_t block_size)
{
	ARRAY_EACH(area, map->areas) {
		for (size_t i = 0; i < area->run_count; i++)
			blocks_add(&area->blocks, block_size, &area->runs[i], area->end);
		ARRAY_EACH(block, area->blocks) {
			map->hottest = MAX(map->hottest, block->count);
			map->total += (double)block->count;
		}
	}
}

void heatmap_release(struct heatmap *map)
{
	ARRAY_EACH(area, map->areas)
		ARRAY_RELEASE(area->blocks);
	ARRAY_RELEASE(map->areas);
}
