/* One binary's execution, laid over its code sections. */
#pragma once

#include <stdio.h>

#include "view/execution.h"

struct heat_settings {
	uint64_t block_size, line_size;	   /* 0 leaves the choice to the format */
	uint64_t min_address, max_address; /* of a range's start */
};

static inline bool heat_admits(const struct heat_settings *settings, uint64_t address)
{
	return address >= settings->min_address && address <= settings->max_address;
}

/* What one function adds to the count of one block. */
struct heat_part {
	uint64_t index, count;
	const struct function *function;
};

typedef ARRAY(struct heat_part) heat_part_list;

/* A section, or for a module with no sections to go by, a cluster of ranges. */
struct area {
	const char *name;
	uint64_t start, end;
	const struct code_range *ranges; /* that start in it */
	size_t range_count;
	double share; /* of the image's execution, in percent */
	heat_block_list blocks;
	heat_part_list parts; /* by block, and by function */
};

struct heatmap {
	const struct view *view;
	const struct image *image;
	ARRAY(struct area) areas; /* in order; small ones that never ran are left out */
	struct footprint footprint;
	/* Of the blocks, after heatmap_count(). */
	uint64_t hottest;
	double total;
};

/*
 * Opens and weighs the image to draw: that of -b or --module, else one labelled as `like` is, else
 * the busiest. Dies if nothing ran within the settings' addresses.
 */
void heatmap_init(struct heatmap *map, struct view *view, const struct image *like,
		  const struct heat_settings *settings);
void heatmap_count(struct heatmap *map, uint64_t block_size);
/* A stretch of `parts`, not to be released. */
heat_part_list area_parts_of_block(const struct area *area, uint64_t index);

/* OUT.csv: how much of the heat the hottest N blocks hold. */
void heat_write_cumulative(FILE *out, const struct view *view, const struct image *image,
			   const struct heat_settings *settings);
/* OUT-section-hotness.csv */
void heat_write_sections(FILE *out, const struct view *view, const struct image *image,
			 const struct heat_settings *settings);
