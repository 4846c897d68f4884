/*
 *	PERFTEXT;BUILDIDS=79;MMAP=34d;MAIN=2c8;TASK=2ba;MEM=0;
 *
 * The sections follow this line in its order, each with that many bytes. MMAP and TASK repeat
 * every sample, and MAIN has no times, so their events go first, merged by time.
 */

#include "base/sort.h"
#include "recording/lines.h"
#include "recording/perf_script/buildid_list.h"
#include "recording/perf_script/line.h"
#include "recording/readers.h"

enum section {
	SECTION_BUILDIDS,
	SECTION_MMAP,
	SECTION_TASK,
	SECTION_MAIN,
	SECTION_MEM,
	SECTIONS,
};

static const char *const section_names[SECTIONS] = {"BUILDIDS", "MMAP", "TASK", "MAIN", "MEM"};

struct container {
	struct input *in;
	const struct source_settings *settings;
	const struct stages *stages;
	struct input sections[SECTIONS];
	struct buffer records;		/* the PERF_RECORD lines of MMAP and TASK */
	ARRAY(struct sort_key) by_time; /* each one's time and start */
};

/* The events before the samples, as a source of one batch. */
struct prelude {
	struct line_source lines;
	struct container *container;
	bool fetched;
};

static void open_section(struct container *container, struct span field)
{
	struct span text = field, name = span_take_until(&text, '=');
	enum section section = 0;
	uint64_t size;

	while (section < SECTIONS && !span_is(name, section_names[section]))
		section++;
	span_take(&text, "0x");
	if (section == SECTIONS || container->sections[section].name || !span_to_hex(text, &size))
		die("%s:1: bad section '%s' in the PERFTEXT line", container->in->name,
		    printable_span(field));
	struct input *part = &container->sections[section];
	char *name_in_messages = xasprintf("%s(%s)", container->in->name, section_names[section]);

	input_open_part(part, container->in, size);
	free(part->name);
	part->name = name_in_messages;
	if (part->size < size)
		die("%s is cut short in its %s section", container->in->name,
		    section_names[section]);
}

static void open_sections(struct container *container)
{
	char header[512];
	struct span line;

	if (!input_line(container->in, &line) || span_length(line) >= sizeof(header) ||
	    !span_take(&line, "PERFTEXT;"))
		die("%s:1: expected a PERFTEXT line", container->in->name);
	memcpy(header, line.at, span_length(line));
	for (line = span_trim((struct span){header, header + span_length(line)});
	     !span_empty(line);)
		open_section(container, span_take_until(&line, ';'));
	if (!span_empty(input_peek(container->in, 1)))
		die("%s is longer than its PERFTEXT line says; have its line ends been changed?",
		    container->in->name);
}

static void collect_records(struct container *container, enum section section)
{
	struct input *part = &container->sections[section];
	uint64_t time = 0;

	for (struct span line; part->size && input_line(part, &line);) {
		const char *record = script_record_find(line);

		if (!record)
			continue;
		script_record_time((struct span){line.at, record}, &time);
		*ARRAY_PUSH(container->by_time) = (struct sort_key){time, container->records.count};
		buffer_put_span(&container->records, line);
		buffer_put_char(&container->records, '\n');
	}
}

static bool prelude_fetch(struct event_source *source, struct batch *batch)
{
	struct prelude *prelude = (struct prelude *)source;
	struct container *container = prelude->container;
	struct input *ids = &container->sections[SECTION_BUILDIDS];

	if (prelude->fetched)
		return false;
	prelude->fetched = true;
	/* TASK first, so that at one time an exec comes before the mappings that it made. */
	collect_records(container, SECTION_TASK);
	collect_records(container, SECTION_MMAP);
	sort_keys(container->by_time.items, container->by_time.count);
	batch_set_text(batch, span_of(""));
	for (struct span line; ids->size && input_line(ids, &line);) {
		buffer_put_span(&batch->bytes, line);
		buffer_put_char(&batch->bytes, '\n');
	}
	ARRAY_EACH(key, container->by_time) {
		struct span rest = buffer_span(&container->records);

		rest.at += key->item;
		buffer_put_span(&batch->bytes, span_take_line(&rest));
		buffer_put_char(&batch->bytes, '\n');
	}
	return true;
}

static void prelude_parse(const struct line_source *source, struct batch *batch,
			  struct line_cursor *lines)
{
	(void)source;
	batch_add(batch, EVENT_UNORDERED);
	for (struct span line; line_next(lines, &line);) {
		const char *record = script_record_find(line);
		struct event id = {.type = EVENT_BUILD_ID};

		if (record && !script_record_parse(line, record, batch))
			line_skip(lines, "a PERF_RECORD line is broken");
		if (!record && buildid_list_parse(line, &id.file.id, &id.file.path) &&
		    id.file.id.size)
			*ARRAY_PUSH(batch->events) = id;
	}
}

static void read_container(void *context)
{
	struct container *container = context;
	struct input *branches = &container->sections[SECTION_MAIN],
		     *loads = &container->sections[SECTION_MEM];
	struct source_settings for_loads = {.fields = "pid,event,addr,ip",
					    .strict = container->settings->strict};
	struct prelude prelude = {
		.lines = line_source_of(container->in, container->settings, prelude_parse,
					sizeof(struct line_cursor)),
		.container = container,
	};

	open_sections(container);
	prelude.lines.source.fetch = prelude_fetch;
	pipeline_run(&prelude.lines.source, container->stages, 1);
	if (branches->size)
		script_read(branches, container->settings, container->stages);
	if (loads->size && container->stages->wants_data)
		script_read_again(loads, &for_loads, container->stages);
}

static void release_container(void *context)
{
	struct container *container = context;

	for (int i = 0; i < SECTIONS; i++)
		input_release(&container->sections[i]);
	buffer_release(&container->records);
	ARRAY_RELEASE(container->by_time);
}

bool perftext_recognize(struct input *in)
{
	return span_starts(input_peek(in, strlen("PERFTEXT")), "PERFTEXT");
}

void perftext_read(struct input *in, const struct source_settings *settings,
		   const struct stages *stages)
{
	with_clean_up(read_container, release_container,
		      &(struct container){.in = in, .settings = settings, .stages = stages});
}
