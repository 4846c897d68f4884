/* One binary's execution, laid over its code sections. */
#pragma once

#include "view/execution.h"

struct heat_settings {
	uint64_t block_size, line_size;	   /* 0 leaves the choice to the format */
	uint64_t min_address, max_address; /* of a run's start */
};

static inline bool heat_admits(const struct heat_settings *settings, uint64_t address)
{
	return address >= settings->min_address && address <= settings->max_address;
}

/* A section, or for a module with no sections to go by, a cluster of runs. */
struct area {
	const char *name;
	uint64_t start, end;
	const struct code_run *runs; /* that start in it */
	size_t run_count;
	double share; /* of the image's execution, in percent */
	heat_block_list blocks;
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
void heatmap_release(struct heatmap *map);

typedef ARRAY(struct elf_section) section_list;

/* In address order; none without a file. */
section_list image_code_sections(const struct image *image);
