/*
 * Successive shortest paths. The flow starts at the estimates, where it costs nothing and only the
 * vertices near a change are out of balance. Each search stops at the nearest vertex that can take
 * the difference, and potentials keep all prices positive, so most searches stay small.
 */
#include "rebase/circulation.h"

#include "base/heap.h"
#include "profile/record.h"

enum {
	WORK_FOR_EACH_ARC = 2000
};

struct vertex {
	__int128 excess; /* what enters less what leaves */
	int64_t potential, distance;
	uint32_t first_end, past_ends; /* in `ends` */
	uint32_t reached_by;	       /* an end */
	uint32_t search;	       /* the last that reached it */
	bool is_settled;
};

/* The same vertex may wait at several distances. */
struct visit {
	int64_t distance;
	uint32_t vertex;
};

/* An end is 2 * arc at the arc's `from`, and 1 more at its `to`. */
struct solver {
	struct arc *arcs;
	struct vertex *vertices;
	uint32_t *ends;	      /* by vertex */
	struct visit *visits; /* a search makes at most one for each end, and one to start */
	size_t visit_count;
	struct heap waiting;
	ARRAY(uint32_t) settled;
	uint32_t search;
	int sign; /* 1 to send an excess away, -1 to fetch what is lacking */
	uint64_t work_left;
};

/* What it costs to move flow over an arc, and how much can move at that price. */
struct offer {
	int64_t price;
	uint64_t amount;
};

static struct offer offer_of(const struct arc *arc, bool raises)
{
	int64_t up = arc->price_up, down = arc->price_down;

	if (raises)
		return arc->flow < arc->estimate ? (struct offer){-down, arc->estimate - arc->flow}
						 : (struct offer){up, UINT64_MAX};
	return arc->flow > arc->estimate ? (struct offer){-up, arc->flow - arc->estimate}
					 : (struct offer){down, arc->flow};
}

static bool raises_flow(const struct solver *solver, uint32_t end)
{
	return (end % 2 == 0) == (solver->sign > 0);
}

static uint32_t vertex_at(const struct solver *solver, uint32_t end)
{
	return end % 2 ? solver->arcs[end / 2].to : solver->arcs[end / 2].from;
}

static bool is_nearer(const void *a, const void *b)
{
	return ((const struct visit *)a)->distance < ((const struct visit *)b)->distance;
}

static void reach(struct solver *solver, uint32_t number, int64_t distance, uint32_t end)
{
	struct vertex *vertex = &solver->vertices[number];

	if (vertex->search == solver->search && vertex->distance <= distance)
		return;
	vertex->search = solver->search;
	vertex->distance = distance;
	vertex->reached_by = end;
	vertex->is_settled = false;
	solver->visits[solver->visit_count] = (struct visit){distance, number};
	heap_push(&solver->waiting, &solver->visits[solver->visit_count++], is_nearer);
}

static void look_around(struct solver *solver, const struct vertex *vertex)
{
	for (uint32_t i = vertex->first_end; i < vertex->past_ends; i++) {
		uint32_t end = solver->ends[i], next = vertex_at(solver, end ^ 1);
		struct offer offer = offer_of(&solver->arcs[end / 2], raises_flow(solver, end));
		int64_t slope = vertex->potential - solver->vertices[next].potential;

		if (offer.amount)
			reach(solver, next, vertex->distance + offer.price + solver->sign * slope,
			      end);
	}
	solver->work_left -= MIN(solver->work_left, vertex->past_ends - vertex->first_end);
}

/* Finds the nearest vertex that is the hub, or out of balance the other way. */
static bool find_taker(struct solver *solver, uint32_t start, uint32_t *taker)
{
	solver->search++;
	solver->visit_count = solver->waiting.count = solver->settled.count = 0;
	reach(solver, start, 0, 0);
	while (solver->waiting.count) {
		uint32_t number = ((const struct visit *)solver->waiting.items[0])->vertex;
		struct vertex *vertex = &solver->vertices[number];

		heap_pop(&solver->waiting, is_nearer);
		if (number == HUB || vertex->excess * solver->sign < 0) {
			ARRAY_EACH(settled, solver->settled)
				solver->vertices[*settled].potential +=
					solver->sign *
					(solver->vertices[*settled].distance - vertex->distance);
			*taker = number;
			return true;
		}
		if (vertex->is_settled)
			continue;
		vertex->is_settled = true;
		/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): it has just grown. */
		*ARRAY_PUSH(solver->settled) = number;
		look_around(solver, vertex);
	}
	return false;
}

static void move_flow(struct solver *solver, uint32_t start, uint32_t taker)
{
	struct vertex *vertices = solver->vertices;
	__int128 amount = vertices[start].excess * solver->sign;

	if (taker != HUB)
		amount = MIN(amount, -vertices[taker].excess * solver->sign);
	for (uint32_t at = taker; at != start; at = vertex_at(solver, vertices[at].reached_by)) {
		uint32_t end = vertices[at].reached_by;

		amount = MIN(amount,
			     offer_of(&solver->arcs[end / 2], raises_flow(solver, end)).amount);
	}
	for (uint32_t at = taker; at != start; at = vertex_at(solver, vertices[at].reached_by)) {
		uint32_t end = vertices[at].reached_by;
		struct arc *arc = &solver->arcs[end / 2];

		arc->flow = raises_flow(solver, end) ? count_add(arc->flow, (uint64_t)amount)
						     : arc->flow - (uint64_t)amount;
	}
	vertices[start].excess -= amount * solver->sign;
	vertices[taker].excess += amount * solver->sign;
}

static void list_ends(struct solver *solver, uint32_t end_count, uint32_t vertex_count)
{
	for (uint32_t end = 0; end < end_count; end++)
		solver->vertices[vertex_at(solver, end)].past_ends++;
	for (uint32_t number = 0, listed = 0; number < vertex_count; number++) {
		struct vertex *vertex = &solver->vertices[number];

		vertex->first_end = listed;
		listed += vertex->past_ends;
		vertex->past_ends = vertex->first_end;
	}
	for (uint32_t end = 0; end < end_count; end++)
		solver->ends[solver->vertices[vertex_at(solver, end)].past_ends++] = end;
}

void circulation_solve(arc_list *arcs, uint32_t vertex_count)
{
	struct solver solver = {
		.arcs = arcs->items,
		.vertices = xcalloc(vertex_count, sizeof(*solver.vertices)),
		.ends = xcalloc(2 * arcs->count, sizeof(*solver.ends)),
		.visits = xcalloc(2 * arcs->count + 1, sizeof(*solver.visits)),
		.work_left = arcs->count * WORK_FOR_EACH_ARC,
	};
	uint32_t taker;

	list_ends(&solver, 2 * (uint32_t)arcs->count, vertex_count);
	ARRAY_EACH(arc, *arcs) {
		arc->flow = arc->estimate;
		solver.vertices[arc->from].excess -= arc->flow;
		solver.vertices[arc->to].excess += arc->flow;
	}
	for (solver.sign = 1; solver.sign >= -1; solver.sign -= 2)
		for (uint32_t number = HUB + 1; number < vertex_count; number++)
			while (solver.vertices[number].excess * solver.sign > 0 &&
			       solver.work_left && find_taker(&solver, number, &taker))
				move_flow(&solver, number, taker);
	free(solver.vertices);
	free(solver.ends);
	free(solver.visits);
	free(solver.waiting.items);
	ARRAY_RELEASE(solver.settled);
}
