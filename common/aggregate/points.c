/* The folds that count one point for each sample: its instruction, or its load. */
#include "aggregate/fold.h"

#include "profile/event_name.h"

enum {
	WINDOW_BELOW = 16 << 20
};

struct counter {
	const struct fold_settings *settings;
	struct profile profile;
};

static void *start(void *context, const struct fold_settings *settings)
{
	struct counter *counter = xcalloc(1, sizeof(*counter));

	(void)context;
	counter->settings = settings;
	return counter;
}

static void finish(void *counter, struct profile *profile)
{
	profile_take_records(profile, &((struct counter *)counter)->profile);
	free(counter);
}

static const char *find_instruction(const struct counter *counter, const struct batch *batch,
				    const struct sample *sample, struct record *record)
{
	uint64_t dsoff;

	if (!sample_ip(batch, sample, &dsoff))
		return "no-ip";
	if (sample_ip_is_lost(batch, sample))
		return "no-file";
	if ((dsoff & DSOFF_KERNEL) && !counter->settings->keep_kernel)
		return "kernel";
	record->count = sample_weight(sample, counter->settings);
	record->from_module = dsoff_module(dsoff);
	record->from = dsoff_offset(dsoff);
	return record->from_module ? NULL : "unmapped";
}

static const char *count_ip(void *context, const struct batch *batch, const struct sample *sample)
{
	struct counter *counter = context;
	struct record record = {.type = RECORD_IP};
	const char *reason = find_instruction(counter, batch, sample, &record);

	if (!reason)
		record_table_add(&counter->profile.records, &record);
	return reason;
}

/* Linkers leave gaps between segments, so data at the start of a file can come out below 0. */
static bool is_within_window(const struct record *load, uint64_t window)
{
	if ((int64_t)load->data < 0)
		return -load->data <= WINDOW_BELOW;
	return load->data <= load->from || load->data - load->from <= window;
}

static const char *count_load(void *context, const struct batch *batch, const struct sample *sample)
{
	struct counter *counter = context;
	struct record record = {.type = RECORD_LOAD, .data = sample->data};

	if (!(sample->flags & SAMPLE_HAS_DATA))
		return "no-data";
	if (!counter->settings->selection.events.count && !event_is_load(sample->event))
		return "not-a-load";
	if (!(sample->flags & SAMPLE_HAS_IP))
		return "no-ip";
	const char *reason = find_instruction(counter, batch, sample, &record);

	if (reason)
		return reason;
	if ((sample->flags & SAMPLE_DATA_OUTSIDE) ||
	    !((sample->flags & SAMPLE_DATA_INSIDE) ||
	      is_within_window(&record, counter->settings->window)))
		return "outside";
	record_table_add(&counter->profile.records, &record);
	return NULL;
}

static const struct advice advice[] = {
	{"no-ip", "they have no ip",
	 "print them with 'perf script -G -F pid,event,ip', and addr for pa-mem, or if the columns were misread, give --fields"},
	{"no-data", "they have no data addresses; record with 'perf mem record'",
	 "print them with 'perf script -F pid,event,addr,ip', or if the columns were misread, give --fields"},
	{"not-a-load", "their event is not known to sample loads; name it with --event", NULL},
	{"outside", "all their data lies outside the binaries, as the heap and the stack do", NULL},
	{0},
};

const struct fold ip_fold = {
	.feeds = RECORD_IP,
	.needs_frames = true,
	.start = start,
	.count = count_ip,
	.finish = finish,
	.advice = advice,
};

const struct fold load_fold = {
	.feeds = RECORD_LOAD,
	.needs_data = true,
	.start = start,
	.count = count_load,
	.finish = finish,
	.advice = advice,
};
