#include "base/io/output.h"
#include "base/timing.h"
#include "cli/options.h"
#include "format/stream.h"
#include "format/stream_writer.h"
#include "recording/address_space/tracker.h"

static struct settings settings = SETTINGS_INIT;
static bool print_maps, keeps_jit;

static const struct cli_option options[] = {
	{0, "print-maps", NULL, cli_set_flag, &print_maps,
	 "print each process's code mappings instead of the samples"},
	{0, "jit", NULL, cli_set_flag, &keeps_jit, "keep the addresses of JIT code, for pa-stack"},
	{0},
};

static const struct cli cli = {
	.name = "pa-mmap",
	.synopsis = "[OPTION]... [RECORDING]...",
	.summary = "Follow each process's mappings, and rewrite addresses as module and offset.",
	.example = "pa-split trace.txt | pa-mmap | pa-brstack",
	.options = options,
	.shared = {stream_operand_options, recording_options, mapping_options},
	.settings = &settings,
};

static struct modules modules;
static struct tracker tracker;
static uint64_t ambiguous_files; /* in this input */
static bool has_mappings, has_addresses, has_placed, has_text;

static void print_space(void *context, int32_t pid, const struct address_space *space)
{
	struct buffer text = {0};

	for (const struct mapping *mapping = address_space_seek(space, 0); mapping;
	     mapping = address_space_seek(space, mapping->end)) {
		if (!mapping_is_code(mapping))
			continue;
		const struct module *module = modules_at(&modules, mapping->module);
		struct event event = {
			.type = EVENT_MAPPING,
			.mapping = {.pid = pid,
				    .tid = pid,
				    .start = mapping->start,
				    .length = mapping->end - mapping->start,
				    .offset = mapping->start + mapping->bias,
				    .id = module->id,
				    .path = span_of(module->path)},
		};

		stream_format_event(&text, NULL, &event);
	}
	output_drain(context, &text);
	buffer_release(&text);
}

static void start_input(void)
{
	tracker_init(&tracker, &modules, &settings.fold.supplied,
		     FOLLOW_DATA | FOLLOW_COMMS | (keeps_jit ? FOLLOW_JIT : 0));
	if (print_maps) {
		tracker.mappings.tasks.retire = print_space;
		tracker.mappings.tasks.retire_context = cli_output();
	}
}

static void place(struct batch *batch)
{
	tracker_follow(&tracker, batch);
	ARRAY_EACH(event, batch->events) {
		has_mappings |= event->type == EVENT_MODULE;
		if (event->type == EVENT_TALLY && span_is(event->tally.name, TALLY_AMBIGUOUS_FILES))
			weight_add(&ambiguous_files, event->tally.count);
	}
	if (print_maps)
		batch->events.count = 0;
}

static void end_input(const char *name, enum input_format format)
{
	if (!print_maps)
		tracker_check(&tracker, name);
	complain_of_ambiguous_files(name, ambiguous_files, &modules, settings.fold.input.strict);
	ambiguous_files = 0;
	has_text |= format != INPUT_PERF_DATA;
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

	if (print_maps && keeps_jit)
		die_usage("--print-maps and --jit exclude each other");
	settings.fold.input.formats_written = print_maps ? 0 : FORMAT_BIT(INPUT_STREAM);
	writer.out = cli_output();
	timing_phase("place");
	start_input();
	stream_write_operands(&writer, operands, &settings.fold.input);
	if (!settings.fold.allow_empty &&
	    (print_maps || !has_addresses ? !has_mappings : !has_placed))
		die("%s", unplaced_advice(has_mappings, has_text));
	stream_writer_finish(&writer);
	return cli_finish();
}
