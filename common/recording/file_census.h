/*
 * Tells apart the files that a recording maps at one path, by device, inode and generation: a
 * program that was linked anew, or one in each of two containers.
 */
#pragma once

#include "recording/event.h"

/* It starts zeroed. The keys are hashes that include the path. */
struct file_census {
	ARRAY(struct known_file {
		struct file_stamp stamp;
		uint32_t rank;
	})
	files;
	struct map by_stamp, newest_by_inode; /* to an index of `files`, plus 1 */
	struct map count_by_path;
};

/* Sets the `rank` of the batch's code mappings. Batches must come in order. */
void file_census_follow(struct file_census *census, struct batch *batch);
void file_census_release(struct file_census *census);
