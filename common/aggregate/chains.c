/* The fold that counts call chains. */
#include "aggregate/fold.h"

struct counter {
	const struct fold_settings *settings;
	struct profile profile;
	frame_list frames;
	uint64_t no_chain, no_command, unplaced;
};

static void *start(void *context, const struct fold_settings *settings)
{
	struct counter *counter = xcalloc(1, sizeof(*counter));

	(void)context;
	counter->settings = settings;
	return counter;
}

static void push(frame_list *frames, uint64_t dsoff, bool is_return_address)
{
	uint64_t offset = dsoff_offset(dsoff);

	/* A return address may be on the next line, or in the next function. The call is not. */
	*ARRAY_PUSH(*frames) =
		(struct stack_frame){dsoff_module(dsoff), offset - (is_return_address && offset)};
}

static bool enters_kernel(uint64_t outer, uint64_t inner)
{
	return (inner & DSOFF_KERNEL) && !(outer & DSOFF_KERNEL);
}

/*
 * A chain starts with the ip again, but for two cases: a precise event's ip is a little earlier,
 * and a chain of user code lacks an ip in the kernel.
 */
static void gather_frames(frame_list *frames, const struct batch *batch,
			  const struct sample *sample)
{
	const struct frame *chain =
		sample->frame_count ? &batch->frames.items[sample->first_frame] : NULL;
	uint64_t leaf = !chain || (sample->flags & SAMPLE_HAS_IP) ? sample->ip : chain->address;

	frames->count = 0;
	for (uint32_t i = sample->frame_count; i-- > 1;)
		push(frames, chain[i].address,
		     !enters_kernel(chain[i].address, chain[i - 1].address));
	if (chain && enters_kernel(chain->address, leaf))
		push(frames, chain->address, false);
	push(frames, leaf, false);
}

static bool is_placed(const frame_list *frames)
{
	ARRAY_EACH(frame, *frames)
		if (frame->module)
			return true;
	return false;
}

static const char *count(void *context, const struct batch *batch, const struct sample *sample)
{
	struct counter *counter = context;
	const struct fold_settings *settings = counter->settings;
	struct record record = {.type = RECORD_STACK, .count = sample_weight(sample, settings)};

	if (!(sample->flags & SAMPLE_HAS_IP) && !sample->frame_count)
		return "no-ip";
	if (settings->by_comm)
		record_set_command(&record, sample->comm);
	gather_frames(&counter->frames, batch, sample);
	profile_add_stack(&counter->profile, record, &counter->frames);
	if (!sample->frame_count)
		weight_add(&counter->no_chain, sample->repeats);
	if (settings->by_comm && !*record.command)
		weight_add(&counter->no_command, sample->repeats);
	if (!is_placed(&counter->frames))
		weight_add(&counter->unplaced, sample->repeats);
	return NULL;
}

static void tally_if_any(struct profile *profile, const char *name, uint64_t count)
{
	if (count)
		profile_tally(profile, name, count);
}

static void finish(void *context, struct profile *profile)
{
	struct counter *counter = context;

	tally_if_any(profile, TALLY_NO_CHAIN, counter->no_chain);
	tally_if_any(profile, TALLY_NO_COMMAND, counter->no_command);
	tally_if_any(profile, TALLY_UNPLACED, counter->unplaced);
	profile_take_records(profile, &counter->profile);
	ARRAY_RELEASE(counter->frames);
	free(counter);
}

static const struct advice advice[] = {
	{"no-ip", "they have neither an ip nor a call chain",
	 "print them with 'perf script -F pid,ip,dso', or if the columns were misread, give --fields"},
	{0},
};

const struct fold stack_fold = {
	.feeds = RECORD_STACK,
	.needs_frames = true,
	.start = start,
	.count = count,
	.finish = finish,
	.advice = advice,
};
