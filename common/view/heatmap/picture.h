/* One heatmap, or two for before and after, and what every way of drawing them shares. */
#pragma once

#include <stdio.h>

#include "view/heatmap/heatmap.h"

struct picture {
	struct heatmap *maps;
	size_t count;
	struct heat_settings settings;
};

void picture_write_text(FILE *out, struct picture *picture);
void picture_write_svg(FILE *out, struct picture *picture);
void picture_write_html(FILE *out, struct picture *picture);

/*
 * Settles the sizes that the user left open, and counts the blocks: `line_size` blocks in a row,
 * and the smallest blocks, from 64 bytes up, with which no map has more than `rows` rows.
 */
void picture_count(struct picture *picture, uint64_t line_size, uint64_t rows);

static inline uint64_t picture_row_size(const struct picture *picture)
{
	return picture->settings.block_size * picture->settings.line_size;
}

/* 8, or 16 if an address needs them. */
int picture_address_digits(const struct picture *picture);

/* Rows start at multiples of their size, so an area may begin and end in mid-row. */
static inline uint64_t area_rows(const struct area *area, uint64_t row_size)
{
	return (area->end - 1) / row_size - area->start / row_size + 1;
}

/*
 * Colour follows the logarithm of a count, from `least` to `most`. Two maps get scales on which
 * equal shares of their totals have equal colours.
 */
struct heat_scale {
	double least, most;
};

struct heat_scale picture_scale(const struct picture *picture, const struct heatmap *map);
/* From 0 to 1. */
double heat_of(const struct heat_scale *scale, double count);

enum {
	SHADES = 24
};

/* 0xRRGGBB. Lightness rises with every shade, so their order needs no colour vision. */
uint32_t shade_colour(unsigned shade);

static inline unsigned shade_of(const struct heat_scale *scale, uint64_t count)
{
	return (unsigned)MIN(SHADES * heat_of(scale, (double)count), SHADES - 1);
}

/* These give raw text. "before: app" */
void picture_put_title(struct buffer *out, const struct picture *picture,
		       const struct heatmap *map);
/* "99% of its execution is in 84 KiB, on 61 pages of 4 KiB" */
void heatmap_put_summary(struct buffer *out, const struct heatmap *map);
/* "940 KiB, 99.3% of the execution" */
void area_put_summary(struct buffer *out, const struct area *area);
/* What a block's count counts: "run" or "runs", "sample" or "samples". */
const char *heatmap_unit(const struct heatmap *map, uint64_t count);
/* The function that ran most in these blocks, of which there is at least one; or NULL. */
const struct function *blocks_function(const struct heatmap *map, const struct heat_block *blocks,
				       size_t count);
