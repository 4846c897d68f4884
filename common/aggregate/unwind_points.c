#include "aggregate/unwind_points.h"

#include "base/parallel.h"

#define CALL_UNKNOWN UINT32_MAX

void points_init(struct points *points, struct unwinding *unwinding)
{
	*points = (struct points){.unwinding = unwinding, .target.file = unwinding->program.file};
	*ARRAY_PUSH(points->list) = (struct point){0};
	*ARRAY_PUSH(points->list) = (struct point){.vaddr = OUTSIDE, .call_before = POINT_OUTSIDE};
}

void points_release(struct points *points)
{
	ARRAY_RELEASE(points->list);
	ARRAY_RELEASE(points->seen);
	target_release(&points->target);
	map_release(&points->numbers);
}

static void learn_last_module(void *context)
{
	struct points *points = context;
	const struct module *module = &points->seen.items[points->seen.count - 1];

	if (module_match(module, points->target.file, points->unwinding->settings) >
	    MATCH_OTHER_BUILD)
		target_add(&points->target, (uint32_t)points->seen.count, module,
			   &points->unwinding->settings->search);
}

void points_learn_modules(struct points *points, const struct module *modules, size_t count)
{
	for (size_t i = points->seen.count; i < count; i++) {
		*ARRAY_PUSH(points->seen) = modules[i];
		with_lock(&points->unwinding->lock, learn_last_module, points);
	}
}

/* As in llvm-profgen's PrologEpilogTracker, a prologue is a function's first two instructions. */
static void mark_last_if_in_prologue(void *context)
{
	struct points *points = context;
	struct point *point = &points->list.items[points->list.count - 1];
	const struct program *program = &points->unwinding->program;

	point->lacks_frame = program_starts_function(program, point->vaddr) ||
			     program_starts_function(
				     program, instruction_map_before(program->code, point->vaddr));
}

/* Leaves the call before it unknown, so that a long row of calls is not followed to its start. */
static uint32_t number_dsoff(struct points *points, uint64_t dsoff)
{
	uint64_t *number = map_insert(&points->numbers, dsoff);

	if (*number)
		return (uint32_t)*number;

	struct instruction_map *code = points->unwinding->program.code;
	uint64_t vaddr = target_vaddr(&points->target, dsoff_module(dsoff), dsoff_offset(dsoff));
	unsigned length = instruction_map_length(code, vaddr);
	bool is_return = instruction_map_flow(code, vaddr) == FLOW_RETURN;

	*number = length ? points->list.count : POINT_OUTSIDE;
	if (!length)
		return POINT_OUTSIDE;
	*ARRAY_PUSH(points->list) = (struct point){
		.dsoff = dsoff,
		.vaddr = vaddr,
		.call_before = CALL_UNKNOWN,
		.is_return = is_return,
		.lacks_frame =
			is_return || instruction_map_flow(code, vaddr + length) == FLOW_RETURN,
	};
	if (!points->list.items[*number].lacks_frame)
		with_lock(&points->unwinding->lock, mark_last_if_in_prologue, points);
	return (uint32_t)*number;
}

uint32_t points_look_up(struct points *points, uint64_t dsoff)
{
	uint32_t number = number_dsoff(points, dsoff);

	if (points->list.items[number].call_before == CALL_UNKNOWN) {
		struct instruction_map *code = points->unwinding->program.code;
		uint64_t vaddr = points->list.items[number].vaddr,
			 before = instruction_map_before(code, vaddr);
		uint32_t call = flow_is_call(instruction_map_flow(code, before))
					? number_dsoff(points, dsoff - (vaddr - before))
					: POINT_NONE;

		points->list.items[number].call_before = call;
	}
	return number;
}
