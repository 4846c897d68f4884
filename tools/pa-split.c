#include "base/output.h"
#include "base/timing.h"
#include "read/operands.h"
#include "read/recording.h"
#include "write/stream.h"

static const char *maps_path;
static bool has_events;

static const struct cli_option options[] = {
	{0, "mmap", "FILE", cli_set_string, &maps_path,
	 "write the mapping and task records to FILE"},
	{0},
};

static const struct cli cli = {
	.name = "pa-split",
	.synopsis = "[OPTION]... [RECORDING]...",
	.summary = "Turn perf's mixed output into compact mapping, task and sample records.",
	.example = "perf script --show-mmap-events --show-task-events -F pid,brstack | pa-split",
	.tables = {options, STREAMING_OPERAND_OPTIONS, recording_options},
};

static void note_events(struct batch *batch)
{
	ARRAY_EACH(event, batch->events)
		has_events |= event->type != EVENT_TALLY;
}

static void refuse_nothing(const char *name)
{
	if (!has_events)
		die("%s has no samples and no mappings; is it the output of 'perf script'?", name);
	has_events = false;
}

int main(int argc, char **argv)
{
	char **operands = cli_parse(&cli, argc, argv);
	static struct stream_writer writer = {.follow = note_events, .end_input = refuse_nothing};

	writer.out = cli_output();
	writer.maps = maps_path ? output_open(maps_path) : NULL;
	if (writer.maps == writer.out)
		die_usage("--mmap needs a file of its own");
	timing_phase("split");
	stream_write_operands(&writer, operands);
	stream_writer_finish(&writer);
	return cli_finish();
}
