#include "sampleprof/call_order.h"

#include "base/map.h"
#include "profile/record.h"

struct edge {
	uint32_t from, to;
	uint64_t weight;
	size_t rank; /* among a cycle's edges, before they are sorted by weight */
	bool in_tree;
};

/* Vertices are numbered in the order of their names. */
struct vertex {
	const struct source_function *function;
	size_t first_edge, end_edge, next_edge;
	uint32_t visit, lowest; /* Tarjan's numbers; `visit` is 0 until then */
	uint32_t cycle;		/* from 1, once it is known */
	uint32_t group;		/* union-find, for the spanning tree */
	uint32_t callers;	/* edges of that tree that are yet to be followed */
	bool queued;
};

typedef ARRAY(uint32_t) vertex_list;
typedef ARRAY(struct edge *) edge_list;

struct graph {
	struct vertex *vertices;
	ARRAY(struct edge) edges;
	vertex_list open; /* visited, but in no cycle yet */
	uint32_t visits, cycles;
	source_function_list callees_first;
};

static int compare_ends(const void *left, const void *right)
{
	const struct edge *a = left, *b = right;

	return a->from != b->from ? COMPARE(a->from, b->from) : COMPARE(a->to, b->to);
}

static void collect_edges(struct graph *graph, const samples_list *contexts,
			  const uint32_t *vertex_of, uint64_t cold)
{
	struct map weights = {0};

	ARRAY_EACH(context, *contexts) {
		const struct function_samples *node = *context;

		if (samples_is_top(node))
			continue;
		uint64_t from = vertex_of[node->parent->function->number];
		uint64_t *weight =
			map_insert(&weights, from << 32 | vertex_of[node->function->number]);

		if (node->counted && node->parent->counted)
			weight_add(weight, samples_call_weight(node));
	}
	for (size_t i = 0; i < weights.capacity; i++) {
		struct map_slot slot = weights.slots[i];

		if (slot.used && (!cold || slot.value > cold))
			*ARRAY_PUSH(graph->edges) =
				(struct edge){.from = (uint32_t)(slot.key >> 32),
					      .to = (uint32_t)slot.key,
					      .weight = slot.value};
	}
	map_release(&weights);
}

static void link_edges(struct graph *graph)
{
	ARRAY_SORT(graph->edges, compare_ends);
	for (size_t i = 0; i < graph->edges.count; i++) {
		struct vertex *from = &graph->vertices[graph->edges.items[i].from];

		if (!from->end_edge)
			from->first_edge = from->next_edge = i;
		from->end_edge = i + 1;
	}
}

static int compare_weights(const void *left, const void *right)
{
	const struct edge *a = *(struct edge *const *)left, *b = *(struct edge *const *)right;

	return a->weight != b->weight ? COMPARE(b->weight, a->weight) : COMPARE(a->rank, b->rank);
}

static edge_list heaviest_inner_edges(const struct graph *graph, const vertex_list *members)
{
	edge_list inner = {0};

	ARRAY_EACH(member, *members) {
		const struct vertex *vertex = &graph->vertices[*member];

		for (size_t i = vertex->first_edge; i < vertex->end_edge; i++) {
			struct edge *edge = &graph->edges.items[i];

			edge->rank = inner.count;
			if (graph->vertices[edge->to].cycle == vertex->cycle)
				*ARRAY_PUSH(inner) = edge;
		}
	}
	ARRAY_SORT(inner, compare_weights);
	return inner;
}

static uint32_t group_of(struct vertex *vertices, uint32_t vertex)
{
	while (vertices[vertex].group != vertex)
		vertex = vertices[vertex].group = vertices[vertices[vertex].group].group;
	return vertex;
}

/* Kruskal's algorithm. */
static void span(struct vertex *vertices, const edge_list *inner)
{
	ARRAY_EACH(edge, *inner) {
		uint32_t from = group_of(vertices, (*edge)->from),
			 to = group_of(vertices, (*edge)->to);

		if (from == to)
			continue;
		vertices[to].group = from;
		vertices[(*edge)->to].callers++;
		(*edge)->in_tree = true;
	}
}

static void enqueue_if_ready(struct graph *graph, vertex_list *queue, uint32_t number)
{
	struct vertex *vertex = &graph->vertices[number];

	if (!vertex->queued && !vertex->callers) {
		vertex->queued = true;
		*ARRAY_PUSH(*queue) = number;
	}
}

/* Puts the members of a cycle in an order in which the spanning tree's calls all go forwards. */
static void order_members(struct graph *graph, vertex_list *members)
{
	edge_list inner = heaviest_inner_edges(graph, members);

	span(graph->vertices, &inner);
	members->count = 0;
	ARRAY_EACH(edge, inner)
		enqueue_if_ready(graph, members, (*edge)->from);
	for (size_t next = 0; next < members->count; next++) {
		const struct vertex *vertex = &graph->vertices[members->items[next]];

		for (size_t i = vertex->first_edge; i < vertex->end_edge; i++) {
			const struct edge *edge = &graph->edges.items[i];

			if (!edge->in_tree)
				continue;
			graph->vertices[edge->to].callers--;
			enqueue_if_ready(graph, members, edge->to);
		}
	}
	ARRAY_RELEASE(inner);
}

static void close_cycle(struct graph *graph, uint32_t head)
{
	vertex_list members = {0};
	uint32_t member;

	graph->cycles++;
	do {
		member = graph->open.items[--graph->open.count];
		graph->vertices[member].cycle = graph->cycles;
		*ARRAY_PUSH(members) = member;
	} while (member != head);
	if (members.count > 1)
		order_members(graph, &members);
	while (members.count)
		*ARRAY_PUSH(graph->callees_first) =
			graph->vertices[members.items[--members.count]].function;
	ARRAY_RELEASE(members);
}

/* Tarjan's algorithm, with a stack of its own, since call chains can be long. */
static void find_cycles(struct graph *graph, uint32_t start)
{
	vertex_list path = {0};

	*ARRAY_PUSH(path) = start;
	while (path.count) {
		uint32_t number = path.items[path.count - 1];
		struct vertex *vertex = &graph->vertices[number];

		if (!vertex->visit) {
			vertex->visit = vertex->lowest = ++graph->visits;
			*ARRAY_PUSH(graph->open) = number;
		}
		if (vertex->next_edge == vertex->end_edge) {
			path.count--;
			if (vertex->lowest == vertex->visit)
				close_cycle(graph, number);
			continue;
		}
		uint32_t to = graph->edges.items[vertex->next_edge].to;
		const struct vertex *callee = &graph->vertices[to];

		if (!callee->visit) {
			*ARRAY_PUSH(path) = to;
			continue;
		}
		if (!callee->cycle)
			vertex->lowest = MIN(vertex->lowest, callee->lowest);
		vertex->next_edge++;
	}
	ARRAY_RELEASE(path);
}

source_function_list call_order(const struct source_functions *functions,
				const samples_list *contexts, uint64_t cold)
{
	uint32_t count = (uint32_t)functions->list.count,
		 *by_name = names_sorted(&functions->names);
	uint32_t *vertex_of = xcalloc(count, sizeof(*vertex_of));
	struct graph graph = {.vertices = xcalloc(count, sizeof(*graph.vertices))};

	for (uint32_t i = 0; i < count; i++) {
		vertex_of[by_name[i]] = i;
		graph.vertices[i] =
			(struct vertex){.function = functions->list.items[by_name[i]], .group = i};
	}
	collect_edges(&graph, contexts, vertex_of, cold);
	link_edges(&graph);
	for (uint32_t i = 0; i < count; i++)
		if (!graph.vertices[i].visit)
			find_cycles(&graph, i);
	ARRAY_RELEASE(graph.open);
	ARRAY_RELEASE(graph.edges);
	free(graph.vertices);
	free(vertex_of);
	free(by_name);
	return graph.callees_first;
}
