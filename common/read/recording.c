#include "read/recording.h"

#include "read/perf_data.h"
#include "read/perftext.h"
#include "read/profgen.h"
#include "read/script.h"
#include "read/script_layout.h"
#include "read/stream.h"

static const char *fields, *maps_path;

static void set_fields(void *target, const char *value)
{
	unsigned layout;
	const char *unusable = script_layout_from_fields(value, &layout);

	if (unusable)
		die_usage(
			"--fields cannot take '%s'; it takes what 'perf script -F' was given, such as "
			"pid,ip,brstack",
			unusable);
	cli_set_string(target, value);
}

const struct cli_option recording_options[] = {
	{'F', "fields", "LIST", set_fields, &fields,
	 "the columns of perf's text, as for perf script -F"},
	{0, "maps", "FILE", cli_set_string, &maps_path, "take mapping and task records from FILE"},
	{0},
};

struct reading {
	struct input *in;
	enum format format;
	const struct stages *stages;
	struct input maps;
	bool maps_started;
};

static void read_alone(struct input *in, enum format format, const char *columns,
		       const struct stages *stages)
{
	if (format == FORMAT_PERFTEXT)
		perftext_read(in, columns, stages);
	else if (format == FORMAT_PERF_DATA)
		pipeline_run(perf_data_open(in), stages, in->size);
	else if (format == FORMAT_SCRIPT)
		pipeline_run(script_open(in, columns, 0), stages, in->size);
	else if (format == FORMAT_STREAM)
		pipeline_run(stream_open(in, NULL), stages, in->size);
	else if (format == FORMAT_PROFGEN)
		pipeline_run(profgen_open(in), stages, in->size);
	else
		die("%s is %s, not a recording", in->name, format_description(format));
}

static void keep_events(struct batch *batch, bool (*is_wanted)(enum event_type type))
{
	size_t kept = 0;

	ARRAY_EACH(event, batch->events)
		if (is_wanted(event->type))
			batch->events.items[kept++] = *event;
	batch->events.count = kept;
}

static bool is_no_boundary(enum event_type type)
{
	return type != EVENT_RECORDING;
}

/* Mappings from a run of their own come first, and the samples continue their recording. */
static void follow_joined(void *context, struct batch *batch, unsigned thread)
{
	struct reading *reading = context;
	const struct stages *stages = reading->stages;

	keep_events(batch, reading->maps.name ? event_describes_mappings : is_no_boundary);
	if (!reading->maps_started)
		batch_prepend(batch, EVENT_UNORDERED);
	reading->maps_started = true;
	if (stages->follow)
		stages->follow(stages->context, batch, thread);
}

static void work_joined(void *context, struct batch *batch, unsigned thread)
{
	const struct stages *stages = ((struct reading *)context)->stages;

	if (stages->work)
		stages->work(stages->context, batch, thread);
}

static void deliver_joined(void *context, struct batch *batch, unsigned thread)
{
	const struct stages *stages = ((struct reading *)context)->stages;

	if (stages->deliver)
		stages->deliver(stages->context, batch, thread);
}

static void read_with_maps(void *context)
{
	struct reading *reading = context;
	struct stages joined = {reading, follow_joined, work_joined, deliver_joined,
				reading->stages->wants_data};

	input_open(&reading->maps, maps_path);
	if (reading->format == FORMAT_STREAM && stream_is_split(reading->in)) {
		pipeline_run(stream_open(reading->in, &reading->maps), reading->stages,
			     reading->in->size);
		return;
	}
	read_alone(&reading->maps, format_recognize(&reading->maps, FORMAT_SCRIPT), NULL, &joined);
	input_release(&reading->maps);
	read_alone(reading->in, reading->format, fields, &joined);
}

void recording_read(struct input *in, enum format format, const struct stages *stages)
{
	struct reading reading = {in, format, stages};
	struct failure failure;

	if (!maps_path) {
		read_alone(in, format, fields, stages);
		return;
	}
	bool succeeded = attempt(read_with_maps, &reading, &failure);

	input_release(&reading.maps);
	if (!succeeded)
		die("%s", failure.message);
}
