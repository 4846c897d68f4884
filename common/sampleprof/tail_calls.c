#include "sampleprof/tail_calls.h"

enum {
	CHAIN_LIMIT = 4096 /* a longer chain of tail calls is not followed */
};

/* A route is one of these, or else ONE_WAY plus the index of the first jump on it. */
enum {
	NO_WAY,
	MANY_WAYS,
	ONE_WAY,
};

static void add_branch(struct tail_calls *graph, const struct pair *branch)
{
	const struct func_range *from = program_part(graph->program, branch->from),
				*to = program_part(graph->program, branch->to);

	if (!from || !to)
		return;

	enum flow flow = instruction_map_flow(graph->program->code, branch->from);

	if (flow_is_call(flow))
		pairs_add(&graph->calls, branch->from, to->function->number, 1);
	else if (flow == FLOW_JUMP ? from->function != to->function
				   : flow == FLOW_INDIRECT_JUMP && from != to)
		pairs_add(&graph->jumps, branch->from, to->function->number, 1);
}

void tail_calls_init(struct tail_calls *graph, const struct program *program,
		     const struct counts *counts)
{
	graph->program = program;
	ARRAY_EACH(counter, counts->counters)
		ARRAY_EACH(branch, counter->branches)
			add_branch(graph, branch);
	pairs_sum(&graph->calls);
	pairs_sum(&graph->jumps);
	ARRAY_EACH(jump, graph->jumps) {
		pairs_add(&graph->jumps_by_owner,
			  program_part(program, jump->from)->function->number,
			  (uint64_t)(jump - graph->jumps.items), 1);
		map_insert(&graph->jumped_to, jump->to);
	}
	pairs_sum(&graph->jumps_by_owner);
}

void tail_calls_release(struct tail_calls *graph)
{
	ARRAY_RELEASE(graph->calls);
	ARRAY_RELEASE(graph->jumps);
	ARRAY_RELEASE(graph->jumps_by_owner);
	map_release(&graph->jumped_to);
	map_release(&graph->routes);
}

/* The route `so_far`, after it is found that the choice `index` leads on by `onward`. */
static uint64_t route_add(uint64_t so_far, uint64_t index, uint64_t onward)
{
	if (onward == NO_WAY)
		return so_far;
	return so_far == NO_WAY && onward != MANY_WAYS ? ONE_WAY + index : MANY_WAYS;
}

/* A function counts as a dead end while it is being searched, so a cycle is no second way. */
static uint64_t route_between(struct tail_calls *graph, uint64_t from, uint64_t to, unsigned depth)
{
	uint64_t key = from << 32 | to, route = NO_WAY;
	const uint64_t *known = map_find(&graph->routes, key);

	if (from == to)
		return ONE_WAY;
	if (known || depth == CHAIN_LIMIT)
		return known ? *known : MANY_WAYS;
	*map_insert(&graph->routes, key) = NO_WAY;
	EACH_PAIR_FROM(owned, graph->jumps_by_owner, from) {
		uint64_t next = graph->jumps.items[owned->to].to;

		route = route_add(route, owned->to, route_between(graph, next, to, depth + 1));
		if (route == MANY_WAYS)
			break;
	}
	*map_insert(&graph->routes, key) = route;
	return route;
}

/* Appends the jumps that led from the call at `site` to the function `goal`. */
static void add_jumps(struct tail_calls *graph, call_list *whole, uint64_t site, uint64_t goal)
{
	uint64_t route = NO_WAY;

	EACH_PAIR_FROM(call, graph->calls, site)
		if (call->to == goal)
			return;
	EACH_PAIR_FROM(call, graph->calls, site)
		route = route_add(route, call->to, route_between(graph, call->to, goal, 0));
	if (route < ONE_WAY)
		return;
	for (uint64_t function = route - ONE_WAY; function != goal;) {
		const struct pair *jump =
			&graph->jumps.items[route_between(graph, function, goal, 0) - ONE_WAY];

		*ARRAY_PUSH(*whole) = (struct call){.location = jump->from};
		function = jump->to;
	}
}

void tail_calls_restore(struct tail_calls *graph, call_list *whole, const call_list *callers,
			uint64_t leaf)
{
	whole->count = 0;
	for (size_t i = 0; i < callers->count; i++) {
		uint64_t next = i + 1 < callers->count ? callers->items[i + 1].location : leaf;
		const struct func_range *part =
			graph->jumps.count ? program_part(graph->program, next) : NULL;

		*ARRAY_PUSH(*whole) = callers->items[i];
		if (part && map_find(&graph->jumped_to, part->function->number))
			add_jumps(graph, whole, callers->items[i].location, part->function->number);
	}
}
