#include "view/call_paths.h"

static uint32_t site_number(struct call_paths *paths, struct stack_frame frame)
{
	while (paths->numbers.count <= frame.module)
		*ARRAY_PUSH(paths->numbers) = (struct map){0};
	uint64_t *number = map_insert(&paths->numbers.items[frame.module], frame.offset);

	if (!*number) {
		*ARRAY_PUSH(paths->sites) = frame;
		*number = paths->sites.count;
	}
	return (uint32_t)(*number - 1);
}

void call_paths_add(struct call_paths *paths, const frame_list *frames, uint64_t count,
		    const char *command)
{
	if (!count)
		return;
	*ARRAY_PUSH(paths->list) = (struct call_path){.count = count,
						      .command = command,
						      .first = paths->steps.count,
						      .depth = frames->count};
	ARRAY_EACH(frame, *frames)
		*ARRAY_PUSH(paths->steps) = site_number(paths, *frame);
}

void call_paths_add_stacks(struct call_paths *paths, const struct view *view)
{
	frame_list frames = {0};

	ARRAY_EACH(record, view->profile.records) {
		if (record->type != RECORD_STACK)
			continue;
		profile_frames(&view->profile, record, &frames);
		call_paths_add(paths, &frames, record->count, record->command);
	}
	ARRAY_RELEASE(frames);
}

void call_paths_release(struct call_paths *paths)
{
	ARRAY_EACH(numbers, paths->numbers)
		map_release(numbers);
	ARRAY_RELEASE(paths->numbers);
	ARRAY_RELEASE(paths->sites);
	ARRAY_RELEASE(paths->steps);
	ARRAY_RELEASE(paths->list);
}
