#include "fold/points.h"

#include "fold/event_name.h"

enum {
	WINDOW_BELOW = 16 << 20
};

static bool keep_kernel;
static uint64_t window = 256 << 20;

const struct cli_option ip_options[] = {
	{0, "kernel", NULL, cli_set_flag, &keep_kernel, "keep samples in the kernel"},
	{0},
};

const struct cli_option load_options[] = {
	{0, "kernel", NULL, cli_set_flag, &keep_kernel, "keep loads in the kernel"},
	{0, "window", "SIZE", cli_set_size, &window,
	 "how far past its instruction data may lie (default: 256M)"},
	{0},
};

static void *start(void)
{
	return xcalloc(1, sizeof(struct profile));
}

static void finish(void *counter, struct profile *profile)
{
	profile_take_records(profile, counter);
	free(counter);
}

static const char *find_instruction(const struct batch *batch, const struct sample *sample,
				    struct record *record)
{
	uint64_t spot = sample->ip;

	if (!(sample->flags & SAMPLE_HAS_IP) && !sample->frame_count)
		return "no-ip";
	if (!(sample->flags & SAMPLE_HAS_IP))
		spot = batch->frames.items[sample->first_frame].address;
	if ((spot & SPOT_KERNEL) && !keep_kernel)
		return "kernel";
	record->count = sample->repeats;
	record->from_module = spot_module(spot);
	record->from = spot_offset(spot);
	return record->from_module ? NULL : "unmapped";
}

static const char *count_ip(void *counter, const struct batch *batch, const struct sample *sample)
{
	struct record record = {.type = RECORD_IP};
	const char *reason = find_instruction(batch, sample, &record);

	if (!reason)
		profile_add(counter, &record);
	return reason;
}

/* Linkers leave gaps between segments, so data at the start of a file can come out below 0. */
static bool is_within_window(const struct record *load)
{
	if ((int64_t)load->data < 0)
		return -load->data <= WINDOW_BELOW;
	return load->data <= load->from || load->data - load->from <= window;
}

static const char *count_load(void *counter, const struct batch *batch, const struct sample *sample)
{
	struct record record = {.type = RECORD_LOAD, .data = sample->data};

	if (!(sample->flags & SAMPLE_HAS_DATA))
		return "no-data";
	if (!selection_names_events() && !event_is_load(sample->event))
		return "not-a-load";
	if (!(sample->flags & SAMPLE_HAS_IP))
		return "no-ip";
	const char *reason = find_instruction(batch, sample, &record);

	if (reason)
		return reason;
	if ((sample->flags & SAMPLE_DATA_OUTSIDE) ||
	    !((sample->flags & SAMPLE_DATA_INSIDE) || is_within_window(&record)))
		return "outside";
	profile_add(counter, &record);
	return NULL;
}

static const char *explain(const char *reason)
{
	static const char *const causes[][2] = {
		{"no-ip",
		 "they have no ip; print them with 'perf script -G -F pid,event,ip', and addr "
		 "for pa-mem, or if the columns were misread, give --fields"},
		{"no-data",
		 "they have no data addresses; record with 'perf mem record' and print with "
		 "'perf script -F pid,event,addr,ip', or if the columns were misread, give --fields"},
		{"not-a-load", "their event is not known to sample loads; name it with --event"},
		{"outside",
		 "all their data lies outside the binaries, as the heap and the stack do"},
	};

	for (size_t i = 0; i < COUNT_OF(causes); i++)
		if (!strcmp(reason, causes[i][0]))
			return causes[i][1];
	return NULL;
}

const struct fold ip_fold = {
	.name = "ip",
	.feeds = RECORD_IP,
	.needs_frames = true,
	.start = start,
	.count = count_ip,
	.finish = finish,
	.explain = explain,
};

const struct fold load_fold = {
	.name = "mem",
	.feeds = RECORD_LOAD,
	.needs_data = true,
	.start = start,
	.count = count_load,
	.finish = finish,
	.explain = explain,
};
