#include "view/call_paths.h"

static uint64_t *number_of(site_numbers *numbers, struct stack_frame frame)
{
	while (numbers->count <= frame.module)
		*ARRAY_PUSH(*numbers) = (struct map){0};
	return map_insert(&numbers->items[frame.module], frame.offset);
}

static uint32_t site_number(struct call_paths *paths, struct stack_frame frame)
{
	uint64_t *number = number_of(&paths->numbers, frame);

	if (!*number) {
		*ARRAY_PUSH(paths->sites) = frame;
		*number = paths->sites.count;
	}
	return (uint32_t)(*number - 1);
}

static uint32_t caller_number(struct call_paths *paths, const struct view *view,
			      struct stack_frame frame)
{
	uint64_t *number = number_of(&paths->callers, frame);

	if (!*number)
		*number = 1 + site_number(paths, view_caller(view, frame));
	return (uint32_t)(*number - 1);
}

static void start_path(struct call_paths *paths, size_t depth, uint64_t count, const char *command)
{
	*ARRAY_PUSH(paths->list) = (struct call_path){
		.count = count, .command = command, .first = paths->steps.count, .depth = depth};
}

void call_paths_add(struct call_paths *paths, const frame_list *frames, uint64_t count)
{
	if (!count)
		return;
	start_path(paths, frames->count, count, "");
	ARRAY_EACH(frame, *frames)
		*ARRAY_PUSH(paths->steps) = site_number(paths, *frame);
}

void call_paths_add_stacks(struct call_paths *paths, const struct view *view)
{
	frame_list callers = {0};

	ARRAY_EACH(record, view->profile.records) {
		if (record->type != RECORD_STACK || !record->count)
			continue;
		stacks_get(&view->profile.stacks, record->stack, &callers);
		start_path(paths, callers.count + 1, record->count, record->command);
		ARRAY_EACH(caller, callers)
			*ARRAY_PUSH(paths->steps) = caller_number(paths, view, *caller);
		*ARRAY_PUSH(paths->steps) =
			site_number(paths, (struct stack_frame){record->from_module, record->from});
	}
	ARRAY_RELEASE(callers);
}

static void release_numbers(site_numbers *numbers)
{
	ARRAY_EACH(module, *numbers)
		map_release(module);
	ARRAY_RELEASE(*numbers);
}

void call_paths_release(struct call_paths *paths)
{
	release_numbers(&paths->numbers);
	release_numbers(&paths->callers);
	ARRAY_RELEASE(paths->sites);
	ARRAY_RELEASE(paths->steps);
	ARRAY_RELEASE(paths->list);
}
