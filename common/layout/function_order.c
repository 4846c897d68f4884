#include "layout/function_order.h"

enum {
	CLUSTER_LIMIT = 2 << 20,   /* bytes: a huge page */
	LEAST_SHARE_OF_CALLS = 10, /* the chief caller must make one in so many */
	DILUTION_LIMIT = 8,	   /* a callee may not thin its caller's cluster by more */
};

#define NO_FUNCTION UINT32_MAX

/* A function, and while it is the first of one, its cluster. */
struct cluster {
	double weight, size;
	uint32_t leader; /* itself, or one that is nearer to the first */
	uint32_t next, last;
	uint32_t chief_caller;
	double chief_calls, calls;
};

struct ranked_function {
	double density;
	uint32_t index;
};

typedef ARRAY(struct ranked_function) function_ranking;

static struct cluster *clusters_make(const struct function_graph *graph)
{
	struct cluster *clusters = xcalloc(graph->count, sizeof(*clusters));

	for (uint32_t i = 0; i < graph->count; i++)
		clusters[i] = (struct cluster){.weight = graph->functions[i].weight,
					       .size = (double)MAX(graph->functions[i].size, 1),
					       .leader = i,
					       .next = NO_FUNCTION,
					       .last = i};
	ARRAY_EACH(call, graph->calls) {
		struct cluster *callee = &clusters[call->to];

		callee->calls += (double)call->count;
		if ((double)call->count > callee->chief_calls) {
			callee->chief_calls = (double)call->count;
			callee->chief_caller = (uint32_t)call->from;
		}
	}
	return clusters;
}

static uint32_t leader_of(struct cluster *clusters, uint32_t index)
{
	while (clusters[index].leader != index)
		index = clusters[index].leader = clusters[clusters[index].leader].leader;
	return index;
}

static void follow_chief_caller(struct cluster *clusters, uint32_t index)
{
	struct cluster *own = &clusters[index];

	if (LEAST_SHARE_OF_CALLS * own->chief_calls <= own->calls)
		return;
	uint32_t leader = leader_of(clusters, own->chief_caller);
	struct cluster *callers = &clusters[leader];
	double size = callers->size + own->size, weight = callers->weight + own->weight;

	if (leader == index || size > CLUSTER_LIMIT ||
	    DILUTION_LIMIT * weight / size < callers->weight / callers->size)
		return;
	clusters[callers->last].next = index;
	callers->last = own->last;
	callers->size = size;
	callers->weight = weight;
	own->leader = leader;
}

/* Those that have run and lead a cluster, the densest first. */
static void rank(function_ranking *ranking, const struct function_graph *graph,
		 const struct cluster *clusters)
{
	ranking->count = 0;
	for (uint32_t i = 0; i < graph->count; i++)
		if (graph->functions[i].has_run && clusters[i].leader == i)
			*ARRAY_PUSH(*ranking) =
				(struct ranked_function){clusters[i].weight / clusters[i].size, i};
	ARRAY_SORT_BY_LARGEST(*ranking, density);
}

void function_graph_order(const struct function_graph *graph, function_indexes *order)
{
	struct cluster *clusters = clusters_make(graph);
	function_ranking ranking = {0};

	rank(&ranking, graph, clusters);
	ARRAY_EACH(function, ranking)
		follow_chief_caller(clusters, function->index);
	rank(&ranking, graph, clusters);
	ARRAY_EACH(leader, ranking)
		for (uint32_t index = leader->index; index != NO_FUNCTION;
		     index = clusters[index].next)
			*ARRAY_PUSH(*order) = index;
	ARRAY_RELEASE(ranking);
	free(clusters);
}
