#include "view/heatmap/picture.h"

#include <math.h>

#include "base/timing.h"
#include "view/display.h"

static bool is_too_tall(const struct picture *picture, uint64_t limit)
{
	for (size_t i = 0; i < picture->count; i++) {
		uint64_t rows = 0;

		/* Larger blocks cannot bring an area below two rows. */
		ARRAY_EACH(area, picture->maps[i].areas)
			rows += MAX(area_rows(area, picture_row_size(picture)), 2) - 2;
		if (rows > limit)
			return true;
	}
	return false;
}

void picture_count(struct picture *picture, uint64_t line_size, uint64_t rows)
{
	struct heat_settings *settings = &picture->settings;

	timing_phase("draw");
	if (!settings->line_size)
		settings->line_size = line_size;
	if (!settings->block_size)
		for (settings->block_size = CACHE_LINE;
		     settings->block_size < 1 << 30 && is_too_tall(picture, rows);)
			settings->block_size *= 2;
	for (size_t i = 0; i < picture->count; i++)
		heatmap_count(&picture->maps[i], settings->block_size);
}

int picture_address_digits(const struct picture *picture)
{
	for (size_t i = 0; i < picture->count; i++)
		ARRAY_EACH(area, picture->maps[i].areas)
			if (area->end > UINT32_MAX)
				return 16;
	return 8;
}

struct heat_scale picture_scale(const struct picture *picture, const struct heatmap *map)
{
	struct heat_scale shares = {1, 0};

	for (size_t i = 0; i < picture->count; i++) {
		const struct heatmap *each = &picture->maps[i];

		shares.least = fmin(shares.least, map->total / each->total);
		shares.most = fmax(shares.most, (double)each->hottest * (map->total / each->total));
	}
	return shares;
}

double heat_of(const struct heat_scale *scale, double count)
{
	return scale->most > scale->least
		       ? log(count / scale->least) / log(scale->most / scale->least)
		       : 1;
}

uint32_t shade_colour(unsigned shade)
{
	static const uint8_t stops[][3] = {{62, 56, 140}, {118, 52, 160}, {182, 56, 134},
					   {231, 92, 84}, {251, 158, 48}, {252, 240, 120}};
	size_t last = COUNT_OF(stops) - 1;
	double place = (double)(shade * last) / (SHADES - 1);
	size_t below = MIN((size_t)place, last - 1);
	uint32_t colour = 0;

	for (int part = 0; part < 3; part++) {
		double low = stops[below][part], high = stops[below + 1][part];

		colour = colour << 8 |
			 (uint32_t)lround(low + (high - low) * (place - (double)below));
	}
	return colour;
}

void picture_put_title(struct buffer *out, const struct picture *picture, const struct heatmap *map)
{
	const struct image *image = map->image;

	if (picture->count > 1)
		buffer_put(out, map == picture->maps ? "before: " : "after: ");
	if (image->named)
		buffer_put_span(out, span_base_name(span_of(image->binary.file.path)));
	else
		buffer_put(out, image->label.text);
}

void heatmap_put_summary(struct buffer *out, const struct heatmap *map)
{
	const struct footprint *hot = &map->footprint;

	buffer_printf(out, "99%% of its execution is in %s, on %s page%s of 4 KiB",
		      figure_size(hot->bytes).text, figure_count(hot->pages).text,
		      plural(hot->pages));
}

void area_put_summary(struct buffer *out, const struct area *area)
{
	buffer_printf(out, "%s, ", figure_size(area->end - area->start).text);
	if (area->range_count)
		buffer_printf(out, "%s of the execution", figure_percent(area->share).text);
	else
		buffer_put(out, "never seen to run");
}

const char *heatmap_unit(const struct heatmap *map, uint64_t count)
{
	static const char *const units[MEASURES][2] = {
		[MEASURE_BYTES] = {"run", "runs"},
		[MEASURE_SAMPLES] = {"sample", "samples"},
		[MEASURE_PERIODS] = {"event", "events"},
		[MEASURE_BRANCHES] = {"branch", "branches"},
		[MEASURE_LOADS] = {"load", "loads"},
	};

	return units[map->view->measure][count != 1];
}

const struct function *blocks_function(const struct heatmap *map, const struct heat_block *blocks,
				       size_t count)
{
	const struct function *best = NULL, *current = NULL;
	double best_sum = -1, sum = 0;

	for (size_t i = 0; i < count; i++) {
		const struct function *function =
			image_function(map->image, blocks[i].hottest->start);

		sum = (function == current ? sum : 0) + blocks[i].weight;
		current = function;
		if (sum > best_sum) {
			best_sum = sum;
			best = function;
		}
	}
	return best;
}
