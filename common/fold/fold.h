/* Folding: from the samples of any recording to counted records. */
#pragma once

#include "fold/select.h"
#include "model/profile.h"
#include "place/tracker.h"
#include "read/operands.h"
#include "read/recording.h"

/* What one fold tool counts. Each thread has a counter of its own for each operand. */
struct fold {
	const char *name; /* of its tallies: NAME.samples, NAME.used, NAME.dropped.REASON */
	enum record_type feeds;
	bool needs_frames; /* refuses call chains that cannot be placed */
	bool needs_data;   /* follows data mappings too */
	void *(*start)(void);
	/* Optional: sees the selected samples in stream order before they are counted. */
	void (*prepare)(bool *latch, struct batch *batch, struct sample *sample);
	/* Takes a placed sample. Returns NULL, or a constant REASON such as "no-stack". */
	const char *(*count)(void *counter, const struct batch *batch, const struct sample *sample);
	/* Optional: adds another thread's counter to this one, and frees it. */
	void (*join)(void *counter, void *other);
	/* Adds the records, whose module numbers are those of the spots, and frees the counter. */
	void (*finish)(void *counter, struct profile *profile);
	/* For a fold that used no sample: the cause and cure of its own commonest REASON, or NULL.
	 */
	const char *(*explain)(const char *reason);
};

/* All that a fold tool takes: input, mapping and selection options, and --allow-empty. */
#define FOLD_OPTIONS operand_options, recording_options, mapping_options, selection_options

/* Folds one recording into an empty profile. */
void fold_input(const struct fold *fold, struct input *in, enum format format,
		struct profile *profile);
/* Folds the operands, or stdin, into a canonical profile. Dies with the cause if it is empty. */
void fold_operands(const struct fold *fold, char **operands, struct profile *profile);

/* A whole fold tool after cli_parse(): folds, writes the profile and returns main's status. */
int fold_main(const struct fold *fold, char **operands);
