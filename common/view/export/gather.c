/* Which call paths each type of record stands for. */
#include "view/export/export.h"

#include "view/execution.h"

/* A plain sample has one frame. A context's run counts as its bytes, all at its start. */
static void add_records(struct export *export, enum record_type type)
{
	const struct profile *profile = &export->view->profile;
	frame_list frames = {0};

	ARRAY_EACH(record, profile->records) {
		uint64_t count = record->count;

		if (record->type != type || record->kind == KIND_BRANCH)
			continue;
		if (record->kind == KIND_RANGE)
			count = record->to - record->from <= RANGE_LIMIT
					? count_multiply(count, record->to - record->from + 1)
					: 0;
		profile_frames(profile, record, &frames);
		call_paths_add(&export->paths, &frames, count);
	}
	ARRAY_RELEASE(frames);
}

static bool starts_inlined_call(struct debug_info *dwarf, uint64_t vaddr)
{
	for (const struct scope *scope = debug_info_scope(dwarf, vaddr); scope && scope->caller;
	     scope = scope->caller)
		if (scope->start == vaddr)
			return true;
	return false;
}

/*
 * An inlined call takes no branch, so it gets the count of the runs through its first instruction.
 * Without that, the next build would take it for cold and not inline it again.
 */
static void add_inlined_calls(struct export *export, struct debug_info *dwarf,
			      const struct trace *trace, const struct record *record)
{
	struct line_rows rows = debug_info_rows(dwarf, trace->to, trace->end + 1);

	for (const struct line_row *row = rows.first; row != rows.past; row++) {
		struct stack_frame frame = {record->to_module,
					    record->to + (row->vaddr - trace->to)};
		bool is_repeat = row != rows.first && row[-1].vaddr == row->vaddr;

		if (row->vaddr >= trace->to && !is_repeat && starts_inlined_call(dwarf, row->vaddr))
			call_paths_add(&export->paths, &(frame_list){.items = &frame, .count = 1},
				       trace->count);
	}
}

static void add_calls(struct export *export, struct image *image)
{
	struct debug_info *dwarf = export_dwarf(export, image);

	ARRAY_EACH(trace, image->resolved.traces[RECORD_TRACE]) {
		const struct record *record = trace_record(&image->resolved, trace);
		struct stack_frame ends[] = {{record->from_module, record->from},
					     {record->to_module, record->to}};

		if (flow_is_call(trace->flow) && !kind_is_interrupt(trace->kind))
			call_paths_add(&export->paths, &(frame_list){.items = ends, .count = 2},
				       trace->count);
		if (dwarf && trace->to <= trace->end && trace->end - trace->to <= RANGE_LIMIT &&
		    trace->end != OUTSIDE)
			add_inlined_calls(export, dwarf, trace, record);
	}
}

void export_gather(struct export *export)
{
	const struct view *view = export->view;

	if (view->measured == RECORD_LOAD)
		die("the profile has only loads; fold the recording with pa-stack");
	if (view->measured == RECORD_TRACE) {
		export->measure = EXPORT_CALLS;
		ARRAY_EACH(image, view->images)
			add_calls(export, *image);
	} else if (view->measured == RECORD_STACK) {
		call_paths_add_stacks(&export->paths, view);
	} else {
		add_records(export, view->measured);
	}
	if (view->measured == RECORD_CONTEXT)
		export->measure = EXPORT_BYTES;
	if (view->measure == MEASURE_PERIODS)
		export->measure = EXPORT_PERIODS;
	if (!export->paths.list.count && export->measure == EXPORT_CALLS)
		die("no branch of the profile is a call in a file that was found; name the file with -b, or record with -g and fold with pa-stack");
	if (!export->paths.list.count)
		die("the profile has no counts above 0 to export");
}
