/* A profile's call stacks, with each distinct frame numbered so that it is looked up only once. */
#pragma once

#include "view/view.h"

struct call_path {
	uint64_t count;
	const char *command; /* "" for none */
	size_t first;	     /* in `steps` */
	size_t depth;
};

/* By module, from an offset to 1 + its number in `sites`. */
typedef ARRAY(struct map) site_numbers;

/* It starts zeroed. */
struct call_paths {
	ARRAY(struct call_path) list;
	ARRAY(uint32_t) steps; /* numbers in `sites`; each path's outermost comes first */
	frame_list sites;
	site_numbers numbers;
	site_numbers callers; /* the same for frames that view_caller() has yet to adjust */
};

void call_paths_add(struct call_paths *paths, const frame_list *frames, uint64_t count);
/* Adds the view's stack records. */
void call_paths_add_stacks(struct call_paths *paths, const struct view *view);
void call_paths_release(struct call_paths *paths);

static inline const uint32_t *call_path_sites(const struct call_paths *paths,
					      const struct call_path *path)
{
	return &paths->steps.items[path->first];
}
