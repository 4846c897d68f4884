#include "recorder/sampler.h"

#include "recorder/clock.h"

#define LONGEST_PAUSE (20 * MILLISECOND) /* after which no further stack is begun */

enum {
	OVERRUN_LIMIT = 16, /* branches past a stack's depth, in search of a good last one */
};

void sampler_init(struct sampler *sampler, const struct record_settings *settings,
		  struct record_totals *totals, struct perf_writer *writer)
{
	size_t most_stacks = settings->depth / STACK_ENTRY_LIMIT + 1;

	*sampler = (struct sampler){
		.settings = settings,
		.totals = totals,
		.writer = writer,
		.ahead = lookahead_create(tracee_read_page),
		.log = xcalloc(settings->depth + most_stacks * OVERRUN_LIMIT,
			       sizeof(*sampler->log)),
	};
}

void sampler_release(struct sampler *sampler)
{
	lookahead_destroy(sampler->ahead);
	free(sampler->log);
	ARRAY_RELEASE(sampler->stacks);
}

static bool is_call(const struct taken_branch *branch)
{
	return branch->type == BRANCH_CALL || branch->type == BRANCH_INDIRECT_CALL;
}

/* Right after a call, frame pointers skip the caller. So the stack slides on to another branch. */
static void add_callers(struct lookahead *ahead, struct branch_stack *stack,
			struct taken_branch **next)
{
	for (int i = 0; i < OVERRUN_LIMIT && is_call(*next - 1) && lookahead_run(ahead, *next, 1);
	     i++) {
		stack->entries++;
		(*next)++;
	}
	stack->caller_count = lookahead_callers(ahead, stack->callers, CALLER_LIMIT);
}

/* True if it has gone the whole depth. */
static bool look_ahead(struct sampler *sampler)
{
	struct taken_branch *next = sampler->log;
	size_t left = sampler->settings->depth, count;

	lookahead_begin(sampler->ahead, &sampler->origin.tid);
	while ((count = lookahead_run(sampler->ahead, next, MIN(left, STACK_ENTRY_LIMIT)))) {
		struct branch_stack *stack = ARRAY_PUSH(sampler->stacks);

		stack->entries = next;
		stack->count = count;
		next += count;
		left -= count;
		if (sampler->settings->has_chains)
			add_callers(sampler->ahead, stack, &next);
		if (clock_now() > sampler->origin.time + LONGEST_PAUSE)
			break;
	}
	return !left;
}

void sampler_take(struct sampler *sampler, struct traced_thread *thread)
{
	struct record_totals *totals = sampler->totals;
	struct user_registers registers;

	sampler->stacks.count = 0;
	sampler->origin = thread_origin(thread);
	if (!tracee_get_registers(thread->tid, &registers) ||
	    !tracee_get_cpu_state(thread->tid, &registers, &sampler->ahead->box->cpu) ||
	    tracee_is_waiting(&registers))
		return;
	totals->lookaheads++;
	totals->short_lookaheads += !look_ahead(sampler);
	totals->met_unreadable_memory |= !sampler->ahead->memory.count;
	if (!sampler->stacks.count)
		return;
	code_maps_update(&thread->process->maps, &sampler->ahead->memory, sampler->origin,
			 sampler->writer);
	totals->threads += !thread->has_samples;
	totals->processes += !thread->process->has_samples;
	thread->has_samples = thread->process->has_samples = true;
}

void sampler_write(struct sampler *sampler, uint64_t period)
{
	ARRAY_EACH(stack, sampler->stacks) {
		perf_write_sample(sampler->writer, sampler->origin, period / sampler->stacks.count,
				  stack);
		sampler->totals->stacks++;
		sampler->totals->entries += stack->count;
	}
}
