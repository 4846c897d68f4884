/* The container of a perf.data: its header and features, and where its records lie. */
#pragma once

#include <stdio.h>

#include "recording/perf_data/events.h"
#include "recording/perf_data/stream.h"

/* It starts zeroed. */
struct perf_file {
	ARRAY(struct perf_extent) extents; /* one, and a directory's data.N files */
	struct buffer build_ids;	   /* the header's, as PERF_BUILD_ID records */
	bool lacks_features;		   /* the header promises some that are not there */
	uint64_t claimed_size;		   /* where the last section ends */
	uint64_t stray_bytes;		   /* a few that follow it */

	ARRAY(struct input *) members; /* of a directory */
	struct dirent **listing;
	int listed;
	FILE *spool;
	struct buffer section, ids;
};

/* Reads all but the records, and adds the events that it finds. */
void perf_file_open(struct perf_file *file, struct input *in, struct perf_events *events);
void perf_file_release(struct perf_file *file);
