#include "bolt/edges.h"

/* Sums into the last edge if that has the same ends. */
static void append(edge_list *edges, const struct edge *edge)
{
	size_t count = edges->count;

	if (!count || edges->items[count - 1].from != edge->from ||
	    edges->items[count - 1].to != edge->to) {
		*ARRAY_PUSH(*edges) = *edge;
		return;
	}
	struct edge *last = &edges->items[count - 1];

	last->count = count_add(last->count, edge->count);
	last->mispredicts = count_add(last->mispredicts, edge->mispredicts);
}

void edges_add_branches(edge_list *edges, const struct traces *traces, const struct code *code)
{
	const struct trace *placed = NULL;
	struct edge edge = {0};

	ARRAY_RESERVE(*edges, traces->list.count);
	ARRAY_EACH(trace, traces->list) {
		if (!trace_branches(trace) || trace->returns)
			continue;
		if (!placed || trace->from != placed->from)
			edge.from = code_place(code, trace->from, true);
		edge.to = code_place_in(code, trace->function, trace->to, false);
		placed = trace;
		edge.count = trace->count;
		edge.mispredicts = trace->mispredicts;
		if (edge.from != PLACE_UNKNOWN || edge.to != PLACE_UNKNOWN)
			append(edges, &edge);
	}
}

void edges_sum(edge_list *edges)
{
	size_t count = edges->count;
	struct sort_key *order = xreallocarray(NULL, count, sizeof(*order));
	edge_list summed = {0};

	for (size_t i = 0; i < count; i++)
		order[i] = (struct sort_key){edges->items[i].from, i};
	sort_keys(order, count);
	ARRAY_RESERVE(summed, count);
	for (size_t first = 0, end = 0; first < count; first = end) {
		for (uint64_t from = order[first].key; end < count && order[end].key == from; end++)
			order[end].key = edges->items[order[end].item].to;
		sort_keys(order + first, end - first);
		for (size_t i = first; i < end; i++) {
			const struct edge *edge = &edges->items[order[i].item];

			if (edge->count || edge->mispredicts)
				append(&summed, edge);
		}
	}
	free(order);
	ARRAY_RELEASE(*edges);
	*edges = summed;
}
