/* Folding: from the samples of any recording to counted records. */
#pragma once

#include "aggregate/fileless.h"
#include "format/input_formats.h"
#include "recording/address_space/mappings.h"
#include "recording/selection.h"

struct fold_settings {
	struct input_settings input;
	struct selection selection;
	mapping_list supplied; /* for addresses that the recording has no mapping for */
	bool allow_empty, keep_kernel;
	bool by_period; /* a plain sample counts as the events that it stands for */
	bool by_comm;	/* a stack has its command's name at the root */
	bool names;	/* keeps a JIT's code and names it, and the kernel's, as stacks always do */
	struct fileless_settings fileless;
	bool skylake;	 /* drops the two newest entries of each stack */
	uint64_t window; /* how far past its instruction a load's data may lie */
};

#define FOLD_SETTINGS_INIT                                               \
	{                                                                \
		.selection.max_samples = UINT64_MAX, .window = 256 << 20 \
	}

/* What one fold tool counts. Each thread has a counter of its own for each operand. */
struct fold {
	enum record_type feeds; /* its tallies are named as in fold_names */
	bool needs_frames;	/* refuses call chains that cannot be placed */
	bool needs_data;	/* follows data mappings too */
	void *context;
	void *(*start)(void *context, const struct fold_settings *settings);
	/* Optional: sees the selected samples in stream order before they are counted. */
	void (*prepare)(const struct fold_settings *settings, bool *latch, struct batch *batch,
			struct sample *sample);
	/* Takes a placed sample. Returns NULL, or a constant REASON such as "no-stack". */
	const char *(*count)(void *counter, const struct batch *batch, const struct sample *sample);
	/* Optional: adds another thread's counter to this one, and frees it. */
	void (*join)(void *counter, void *other);
	/* Adds the records, whose module numbers are those of the dsoffs, and frees the counter. */
	void (*finish)(void *counter, struct profile *profile);
	const struct advice *advice;
	/* Optional: advice that depends on what was seen, or NULL. */
	const char *(*explain)(void *context, const char *reason);
};

extern const struct fold branch_fold, ip_fold, load_fold, stack_fold;

/*
 * Folds one recording into an empty profile. If no sample has a branch stack, and a call chain too
 * where `fold` needs frames, the profile is that of `fallback`, unless this is NULL. Returns the
 * fold whose profile it is.
 */
const struct fold *fold_input(const struct fold *fold, const struct fold *fallback,
			      struct input *in, enum input_format format,
			      const struct fold_settings *settings, struct profile *profile);

/* Warns of the samples that one input lost. A useless one is bad data if `strict` or `skip_bad`. */
void diagnose_input(const struct fold *fold, const struct profile *part,
		    const struct fold_settings *settings, const char *name, bool is_one_of_many);
/* Dies with the cause if the profile has no records, unless --allow-empty. */
void diagnose_whole(const struct fold *fold, const struct profile *profile,
		    const struct fold_settings *settings);

static inline uint64_t sample_weight(const struct sample *sample,
				     const struct fold_settings *settings)
{
	return settings->by_period ? count_multiply(sample->repeats, sample->period)
				   : sample->repeats;
}

/* A sample with no ip of its own was taken at its first frame. False if it has neither. */
static inline bool sample_ip(const struct batch *batch, const struct sample *sample, uint64_t *ip)
{
	if (sample->flags & SAMPLE_HAS_IP)
		*ip = sample->ip;
	else if (sample->frame_count)
		*ip = batch->frames.items[sample->first_frame].address;
	else
		return false;
	return true;
}

/* perf prints "(inlined)" in the place of a frame's file, and for some the file never follows. */
static inline bool sample_ip_is_lost(const struct batch *batch, const struct sample *sample)
{
	return (sample->flags & (SAMPLE_FRAMES_LOST | SAMPLE_HAS_IP)) == SAMPLE_FRAMES_LOST &&
	       sample->frame_count &&
	       batch->frames.items[sample->first_frame].address == DSOFF_UNMAPPED;
}
