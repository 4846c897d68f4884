#include "recording/address_space/tracker.h"

enum {
	MODULES_BEFORE_RENUMBERING = 4096
};

void tracker_init(struct tracker *tracker, struct modules *modules, const mapping_list *to_supply,
		  unsigned follows)
{
	*tracker = (struct tracker){
		.mappings = {.catalog.modules = modules,
			     .to_supply = to_supply,
			     .follows = follows},
	};
}

static void announce_modules(struct tracker *tracker, struct batch *batch)
{
	const struct modules *modules = tracker->mappings.catalog.modules;

	while (tracker->announced < modules->list.count) {
		const struct module *module = modules_at(modules, ++tracker->announced);
		struct event *event = batch_add(batch, EVENT_MODULE);

		event->file.number = tracker->announced;
		event->file.id = module->id;
		event->file.space = span_of(module->space);
		event->file.path = span_of(module->path);
	}
}

static void show_modules(const struct tracker *tracker, struct batch *batch)
{
	const struct modules *modules = tracker->mappings.catalog.modules;

	if (batch->renumberings != tracker->renumberings)
		batch->modules.count = 0;
	batch->renumberings = tracker->renumberings;
	while (batch->modules.count < modules->list.count) {
		struct module module = modules->list.items[batch->modules.count];

		*ARRAY_PUSH(batch->modules) = module;
	}
}

static void declare_module(struct tracker *tracker, const struct event *event)
{
	struct catalog *catalog = &tracker->mappings.catalog;
	uint32_t number =
		catalog_declare(catalog, event->file.path, event->file.space, &event->file.id);
	struct jit_module jit;

	if (jit_module_parse(modules_at(catalog->modules, number), &jit) &&
	    !(tracker->mappings.follows & FOLLOW_JIT))
		die("this stream has the JIT code of 'pa-mmap --jit', which is for pa-stack and 'pa-ip --names'");
	if (!tracker->first_declared) {
		tracker->first_declared = event->file.number;
		tracker->declared_shift = number - event->file.number;
	}
	if (!event->file.number || event->file.number + tracker->declared_shift != number)
		die("'file %u' is out of turn; a stream needs all of its file lines, in order",
		    event->file.number);
	tracker->last_declared = event->file.number;
}

static uint64_t renumber(const struct tracker *tracker, uint64_t dsoff)
{
	uint32_t module = dsoff_module(dsoff);

	if (!module)
		return dsoff;
	if (module < tracker->first_declared || module > tracker->last_declared)
		die("a sample is in file %u, but no 'file %u' line comes before it", module,
		    module);
	return (dsoff & DSOFF_KERNEL) |
	       dsoff_make(module + tracker->declared_shift, dsoff_offset(dsoff));
}

static void declare_ambiguous(struct tracker *tracker, uint32_t number)
{
	if (number < tracker->first_declared || number > tracker->last_declared)
		die("no 'file %u' line comes before 'ambiguous %u'", number, number);
	catalog_declare_ambiguous(&tracker->mappings.catalog, number + tracker->declared_shift);
}

/* So it is in a stream of one recording, and looking takes a quarter of the time of renumbering. */
static bool numbers_are_right(const struct tracker *tracker, const struct branch_entry *entries,
			      uint32_t count)
{
	uint64_t highest = 0;

	if (tracker->first_declared != 1 || tracker->declared_shift)
		return false;
	for (uint32_t i = 0; i < count; i++)
		highest = MAX(highest, MAX(entries[i].from << 1, entries[i].to << 1));
	return dsoff_module(highest >> 1) <= tracker->last_declared;
}

static void renumber_entries(const struct tracker *tracker, struct branch_entry *entries,
			     uint32_t count)
{
	if (numbers_are_right(tracker, entries, count))
		return;
	for (uint32_t i = 0; i < count; i++) {
		entries[i].from = renumber(tracker, entries[i].from);
		entries[i].to = renumber(tracker, entries[i].to);
	}
}

static void renumber_sample(struct tracker *tracker, struct batch *batch, struct sample *sample)
{
	if (sample->entry_count)
		renumber_entries(tracker, batch->entries.items + sample->first_entry,
				 sample->entry_count);
	for (uint32_t i = 0; i < sample->frame_count; i++) {
		struct frame *frame = &batch->frames.items[sample->first_frame + i];

		frame->address = renumber(tracker, frame->address);
	}
	sample->ip = renumber(tracker, sample->ip);
	if (sample->pid == PID_UNKNOWN)
		sample->pid = sample->tid;
	tracker->placing.any_mapped = true;
}

/* The task's name may change before the batch is written, so the batch keeps a copy. */
static struct span keep_comm(struct batch *batch, const char *comm)
{
	const char *start = batch->comms.items + batch->comms.count;

	buffer_put(&batch->comms, comm);
	return (struct span){start, batch->comms.items + batch->comms.count};
}

static void follow_sample(struct tracker *tracker, struct batch *batch, struct sample *sample)
{
	if (sample->flags & SAMPLE_PLACED) {
		renumber_sample(tracker, batch, sample);
		return;
	}
	const struct task *task = sample->tid == PID_UNKNOWN ? NULL
							     : tasks_find(&tracker->mappings.tasks,
									  sample->pid, sample->tid);

	if (sample->pid == PID_UNKNOWN)
		sample->pid = task ? task->process->pid : sample->tid;
	if (task && (tracker->mappings.follows & FOLLOW_COMMS) && span_empty(sample->comm))
		sample->comm = keep_comm(batch, task->comm);
	place_sample(&tracker->placing, &tracker->mappings, task ? task->process : NULL, batch,
		     sample);
}

static void end_recording(struct tracker *tracker)
{
	mappings_end(&tracker->mappings);
	tracker->placing.frame_style = FRAMES_UNDECIDED;
	tracker->first_declared = tracker->last_declared = 0;
	tracker->started = false;
}

/* Each recording has modules of its own, so those of joined recordings would pile up. */
static void renumber_if_due(struct tracker *tracker, struct batch *batch)
{
	struct modules *modules = tracker->mappings.catalog.modules;

	if (modules->list.count < MODULES_BEFORE_RENUMBERING)
		return;
	show_modules(tracker, batch);
	if (tracker->before_renumbering)
		tracker->before_renumbering(tracker->context, batch);
	modules->list.count = tracker->announced = 0;
	tracker->renumberings++;
}

/* Returns whether the event stays in the stream. */
static bool follow_event(struct tracker *tracker, struct batch *batch, struct event *event)
{
	struct mappings *mappings = &tracker->mappings;

	switch (event->type) {
	case EVENT_SAMPLE:
		follow_sample(tracker, batch, &event->sample);
		return true;
	case EVENT_MAPPING:
		mappings_add(mappings, &event->mapping);
		return false;
	case EVENT_BUILD_ID:
		catalog_note_id(&mappings->catalog, event->file.path, &event->file.id);
		return true;
	case EVENT_MODULE:
		declare_module(tracker, event);
		return false;
	case EVENT_AMBIGUOUS:
		declare_ambiguous(tracker, event->file.number);
		return false;
	case EVENT_UNORDERED:
		mappings->tasks.unordered = true;
		return false;
	case EVENT_RECORDING:
		end_recording(tracker);
		renumber_if_due(tracker, batch);
		return true;
	case EVENT_TALLY:
		return true;
	default:
		tasks_follow(&mappings->tasks, event);
		mappings->agreement.is_current &= event->type == EVENT_COMM;
		return false;
	}
}

void tracker_follow(struct tracker *tracker, struct batch *batch)
{
	size_t in_place = 0;

	batch->comms.count = 0;
	if (tracker->mappings.follows & FOLLOW_COMMS)
		buffer_reserve(&batch->comms, (batch->events.count + 1) * COMM_SIZE);
	/* Most batches are all samples, which add no events and need not move. */
	while (tracker->started && in_place < batch->events.count &&
	       batch->events.items[in_place].type == EVENT_SAMPLE)
		follow_sample(tracker, batch, &batch->events.items[in_place++].sample);
	tracker->arriving.count = 0;
	for (size_t i = in_place; i < batch->events.count; i++)
		*ARRAY_PUSH(tracker->arriving) = batch->events.items[i];
	batch->events.count = in_place;
	ARRAY_EACH(event, tracker->arriving) {
		if (!tracker->started && event->type != EVENT_RECORDING)
			mappings_start(&tracker->mappings);
		tracker->started = true;
		bool stays = follow_event(tracker, batch, event);

		announce_modules(tracker, batch);
		if (event->type != EVENT_SAMPLE) {
			catalog_tell_news(&tracker->mappings.catalog, batch);
			tracker->placing.windows = (struct windows){0};
		}
		if (stays)
			*ARRAY_PUSH(batch->events) = *event;
	}
	show_modules(tracker, batch);
}

const char *unplaced_advice(bool has_mappings, bool is_text)
{
	if (!is_text)
		return has_mappings
			       ? "no sampled address lies in a mapped file, as with a JIT's code; if a mapping is missing, give --map-binary"
			       : "there are no mappings to place the samples by; give --maps or --map-binary";
	if (has_mappings)
		return "no sampled address lies in a mapped file; if the stacks were printed as "
		       "brstackoff, print them as brstack, and if the columns were misread, give --fields";
	return "there are no mappings to place the samples by; add --show-mmap-events "
	       "--show-task-events to perf script, or give --maps or --map-binary";
}

void tracker_check(const struct tracker *tracker, const char *input_name)
{
	const struct placing *placing = &tracker->placing;

	if (placing->any_mapped && placing->offset_like > placing->addresses / 4)
		die("%s: %.0f%% of the addresses look like file offsets; if the stacks were printed as "
		    "brstackoff, print them as brstack, and if a mapping is missing, give --map-binary",
		    input_name, 100 * (double)placing->offset_like / (double)placing->addresses);
}

void tracker_release(struct tracker *tracker)
{
	end_recording(tracker);
	ARRAY_RELEASE(tracker->arriving);
}
