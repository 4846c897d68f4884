#include "base/io/destination.h"
#include "base/io/output.h"
#include "base/timing.h"
#include "cli/options.h"
#include "format/stream_writer.h"

static struct settings settings = SETTINGS_INIT;
static const char *maps_path;
static bool keeps_periods, has_events;

static const struct cli_option options[] = {
	{0, "mmap", "FILE", cli_set_string, &maps_path,
	 "write the mapping and task records to FILE"},
	{0, "period", NULL, cli_set_flag, &keeps_periods, "keep the period of each sample"},
	{0},
};

static const struct cli cli = {
	.name = "pa-split",
	.synopsis = "[OPTION]... [RECORDING]...",
	.summary = "Turn perf's mixed output into compact mapping, task and sample records.",
	.example = "perf script --show-mmap-events --show-task-events -F pid,brstack | pa-split",
	.options = options,
	.shared = {stream_operand_options, recording_options},
	.settings = &settings,
};

static void note_events(struct batch *batch)
{
	ARRAY_EACH(event, batch->events) {
		has_events |= event->type != EVENT_TALLY;
		if (keeps_periods && event->type == EVENT_SAMPLE && event->sample.period)
			event->sample.flags |= SAMPLE_SHOWS_PERIOD;
	}
}

static void refuse_nothing(const char *name, enum input_format format)
{
	if (!has_events)
		die("%s has no samples and no mappings%s", name,
		    format == INPUT_SCRIPT ? "; is it the output of 'perf script'?" : "");
	has_events = false;
}

int main(int argc, char **argv)
{
	char **operands = cli_parse(&cli, argc, argv);
	static struct stream_writer writer = {.follow = note_events, .end_input = refuse_nothing};

	if (maps_path)
		destination_claim(maps_path);
	else
		settings.fold.input.formats_written = FORMAT_BIT(INPUT_STREAM);
	writer.out = cli_output();
	writer.maps = maps_path ? output_open(maps_path) : NULL;
	timing_phase("split");
	stream_write_operands(&writer, operands, &settings.fold.input);
	stream_writer_finish(&writer);
	return cli_finish();
}
