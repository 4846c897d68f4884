/* The last stage of pa-split and pa-mmap: events to a stream's text, on all threads. */
#pragma once

#include <stdio.h>

#include "format/input_formats.h"
#include "profile/profile.h"
#include "recording/pipeline.h"

/* What the "on" and "as" lines so far have said. */
struct stream_labels {
	struct buffer event, comm;
};

struct stream_piece {
	struct stream_labels labels; /* at the start of the batch */
	struct buffer text, maps_text;
};

/* It starts zeroed, but for its first four members. */
struct stream_writer {
	FILE *out;
	FILE *maps; /* if set, takes the mapping and task records */
	/* If set, sees each batch first, in order, and is told when an input ends. */
	void (*follow)(struct batch *batch);
	void (*end_input)(const char *name, enum input_format format);
	struct stream_labels labels;
	struct named_counts tallies;
	bool recording_is_open, boundary_is_due;
	struct stream_piece pieces[PIPELINE_WIDTH];
};

/* Writes the operands, or stdin, as one stream, all but its "#end". */
void stream_write_operands(struct stream_writer *writer, char **operands,
			   const struct input_settings *settings);
/* Closes `maps`, ends the stream, and releases the writer. */
void stream_writer_finish(struct stream_writer *writer);
