#include "base/output.h"
#include "base/timing.h"
#include "place/tracker.h"
#include "read/operands.h"
#include "read/recording.h"
#include "write/stream.h"
#include "write/stream_line.h"

static bool print_maps;

static const struct cli_option options[] = {
	{0, "print-maps", NULL, cli_set_flag, &print_maps,
	 "print each process's code mappings instead of the samples"},
	{0},
};

static const struct cli cli = {
	.name = "pa-mmap",
	.synopsis = "[OPTION]... [RECORDING]...",
	.summary = "Follow each process's mappings, and rewrite addresses as module and offset.",
	.example = "pa-split trace.txt | pa-mmap | pa-brstack",
	.tables = {options, STREAMING_OPERAND_OPTIONS, recording_options, mapping_options},
};

static struct modules modules;
static struct tracker tracker;
static bool has_mappings, has_addresses, has_placed;

static void print_space(void *context, int32_t pid, const struct space *space)
{
	struct buffer text = {0};

	for (size_t i = 0; i < space_count(space); i++) {
		const struct mapping *mapping = &space->mappings[i];

		if (!mapping_is_code(mapping))
			continue;
		const struct module *module = modules_at(&modules, mapping->module);
		struct event event = {
			EVENT_MAPPING,
			.mapping = {pid, pid, mapping->start, mapping->end - mapping->start,
				    mapping->start + mapping->bias, .id = module->id,
				    .path = span_of(module->path)},
		};

		stream_format_event(&text, NULL, &event);
	}
	output_drain(context, &text);
	buffer_release(&text);
}

static void start_input(void)
{
	tracker_init(&tracker, &modules, true, true);
	if (print_maps) {
		tracker.mappings.tasks.retire = print_space;
		tracker.mappings.tasks.retire_context = cli_output();
	}
}

static void place(struct batch *batch)
{
	tracker_follow(&tracker, batch);
	if (print_maps)
		batch->events.count = 0;
}

static void end_input(const char *name)
{
	if (!print_maps)
		tracker_check(&tracker, name);
	has_mappings |= modules.list.count > 0;
	has_addresses |= tracker.placing.addresses > 0;
	has_placed |= tracker.placing.any_mapped;
	tracker_release(&tracker);
	modules_release(&modules);
	start_input();
}

int main(int argc, char **argv)
{
	char **operands = cli_parse(&cli, argc, argv);
	static struct stream_writer writer = {.follow = place, .end_input = end_input};

	writer.out = cli_output();
	timing_phase("place");
	start_input();
	stream_write_operands(&writer, operands);
	if (!allow_empty && (print_maps || !has_addresses ? !has_mappings : !has_placed))
		die("%s", unplaced_advice(has_mappings));
	stream_writer_finish(&writer);
	return cli_finish();
}
