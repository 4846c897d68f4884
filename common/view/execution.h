/* Where a profile says that the program ran: by range, by function and by block of addresses. */
#pragma once

#include "view/view.h"

enum {
	RANGE_LIMIT = 64 << 10 /* bytes; BOLT too takes a longer range for an error */
};

extern const char *const measure_names[MEASURES];

/* Fills in the ranges and weights. Open the images that matter first. */
void view_weigh(struct view *view);

static inline bool range_is_too_long(const struct code_range *range)
{
	return range->end - range->start > RANGE_LIMIT;
}

static inline double range_weight(const struct code_range *range)
{
	return range->possible ? (double)range->count * (double)(range->end - range->start + 1) : 0;
}

/* `part` of `whole`, in percent; 0 of nothing. */
static inline double percent(double part, double whole)
{
	return whole > 0 ? 100 * part / whole : 0;
}

/* A function that ran. With no `function`, all of the image that lies in none. */
struct hot_function {
	const struct image *image;
	const struct function *function;
	double weight;
};

typedef ARRAY(struct hot_function) hot_function_list;

/* A key for maps. It is 0 for code in no module. */
static inline uint64_t hot_function_key(const struct hot_function *hot)
{
	return hot->function ? (uintptr_t)hot->function : (uintptr_t)hot->image;
}

/* The one that a frame lies in, with no weight. In no module, it has no image either. */
struct hot_function view_function_at(const struct view *view, struct stack_frame frame);
/* Appends them in address order. */
void image_add_hot_functions(const struct image *image, hot_function_list *list);

/* The addresses from `index` times the block size up to the next block. */
struct heat_block {
	uint64_t index;
	uint64_t count; /* of the ranges that touch it */
	double weight;	/* of their bytes that lie in it */
	const struct code_range *hottest;
};

typedef ARRAY(struct heat_block) heat_block_list;

/* Counts the part of `range` below `limit`. Ranges must come in the order of their starts. */
void heat_blocks_add(heat_block_list *blocks, uint64_t block_size, const struct code_range *range,
		     uint64_t limit);

/* How much memory holds 99% of an image's execution. */
struct footprint {
	uint64_t bytes;		    /* in whole cache lines, but no more than there is code */
	uint64_t pages, huge_pages; /* of 4 KiB and 2 MiB */
};

enum {
	CACHE_LINE = 64
};

struct footprint image_footprint(const struct image *image);

typedef ARRAY(struct record) record_list;

enum branch_grouping {
	BY_SOURCE,
	BY_SOURCE_AND_TARGET,
};

/* Traces summed over all else, in address order. Ranges have only `to` and `end`. */
record_list view_branches(const struct view *view, enum branch_grouping grouping);
record_list view_ranges(const struct view *view);
