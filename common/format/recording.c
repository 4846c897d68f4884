#include "format/input_formats.h"

#include "format/stream.h"
#include "recording/file_census.h"

struct reading {
	struct input *in;
	enum input_format format;
	const char *maps_path;
	const struct stages *stages;
	struct source_settings source;
	struct input maps;
	struct file_census census;
};

/* These three put the census in front of the caller's stages, so that both pipes share it. */
static void follow(void *context, struct batch *batch, unsigned thread)
{
	struct reading *reading = context;

	file_census_follow(&reading->census, batch);
	if (reading->stages->follow)
		reading->stages->follow(reading->stages->context, batch, thread);
}

static void work(void *context, struct batch *batch, unsigned thread)
{
	const struct stages *stages = ((struct reading *)context)->stages;

	stages->work(stages->context, batch, thread);
}

static void deliver(void *context, struct batch *batch, unsigned thread)
{
	const struct stages *stages = ((struct reading *)context)->stages;

	stages->deliver(stages->context, batch, thread);
}

static void read_alone(struct input *in, enum input_format format, struct source_settings settings,
		       const struct stages *stages)
{
	if (!input_formats[format].read_events)
		die("%s is %s, not a recording", in->name, input_formats[format].description);
	input_formats[format].read_events(in, &settings, stages);
}

/* Mappings from a run of perf of their own come first, and the samples continue their recording. */
static void sift_maps(struct batch *batch, bool is_first)
{
	ARRAY_KEEP(event, batch->events, event_describes_mappings(event->type));
	if (is_first)
		batch_prepend(batch, EVENT_UNORDERED);
}

static void sift_samples(struct batch *batch, bool is_first)
{
	(void)is_first;
	ARRAY_KEEP(event, batch->events, event->type != EVENT_RECORDING);
}

static void read_with_maps(struct reading *reading, struct stages joined)
{
	struct source_settings settings = reading->source;

	input_open(&reading->maps, reading->maps_path);
	if (reading->format == INPUT_STREAM && stream_is_split(reading->in)) {
		stream_read_split(reading->in, &settings, &joined, &reading->maps);
		return;
	}
	joined.sift = sift_maps;
	read_alone(&reading->maps, input_format_of(&reading->maps, INPUT_AUTO, INPUT_SCRIPT),
		   (struct source_settings){.strict = settings.strict}, &joined);
	joined.sift = sift_samples;
	read_alone(reading->in, reading->format, settings, &joined);
}

static void read_all(void *context)
{
	struct reading *reading = context;
	struct stages stages = *reading->stages;

	stages.context = reading;
	stages.follow = follow;
	stages.work = stages.work ? work : NULL;
	stages.deliver = stages.deliver ? deliver : NULL;
	if (reading->maps_path)
		read_with_maps(reading, stages);
	else
		read_alone(reading->in, reading->format, reading->source, &stages);
}

static void release(void *context)
{
	struct reading *reading = context;

	input_release(&reading->maps);
	file_census_release(&reading->census);
}

void recording_read(struct input *in, enum input_format format,
		    const struct input_settings *settings, const struct stages *stages)
{
	struct reading reading = {
		.in = in,
		.format = format,
		.maps_path = settings->maps_path,
		.stages = stages,
		.source = {.fields = settings->fields, .strict = settings->strict},
	};

	with_clean_up(read_all, release, &reading);
}
