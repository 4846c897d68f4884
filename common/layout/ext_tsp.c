/*
 * Each block starts as a chain of its own, and the two chains that gain most by it are merged,
 * again and again. A merge may cut one of them in two.
 */
#include "layout/ext_tsp.h"

#include <math.h>

#include "base/heap.h"
#include "base/map.h"
#include "base/sort.h"

enum {
	/* These keep the time near linear in a large function, where they cost little. */
	LONGEST_CHAIN = 4096, /* blocks */
	LONGEST_TO_CUT = 256,
	LONGEST_TO_CUT_ANYWHERE = 16,
	MOST_LINKS_KEPT_FRESH = 32,
	EFFORT = 24 << 20, /* edges scored, after which nothing is cut or judged twice */
};

typedef ARRAY(uint32_t) index_list;

struct chain {
	index_list blocks, edges; /* the edges are those within it */
	ARRAY(struct link *) links;
	uint64_t size;
	double score, count;
	uint32_t age; /* how many merges there had been when it last changed */
};

/* Where a block is. */
struct seat {
	struct chain *chain;
	uint64_t offset;
	uint32_t position;
};

/* A merge puts three parts in some order: the host's head and tail, and the guest. */
enum part {
	HEAD,
	TAIL,
	GUEST,
	PARTS
};

struct plan {
	struct chain *host, *guest;
	const enum part *order;
	uint32_t cut; /* how many blocks the head has */
	double gain;
};

/* Two chains that have edges between them. */
struct link {
	struct chain *ends[2]; /* NULL once it is gone */
	index_list edges;
	struct plan best;
	uint32_t age;	     /* of that plan */
	struct offer *offer; /* its latest; earlier ones in the queue are void */
};

/* A link's place in the queue. */
struct offer {
	struct link *link;
	double gain;
};

struct solver {
	const struct layout_graph *graph;
	struct chain *chains; /* each starts as the block of its index */
	struct seat *seats;
	struct link *links;
	size_t link_count;
	struct map link_of; /* from a pair of chains to 1 + the index of their link */
	struct heap offers;
	uint32_t merges;
	uint64_t effort;
};

static uint64_t head_size(const struct solver *solver, const struct plan *plan)
{
	const struct chain *host = plan->host;

	return plan->cut < host->blocks.count ? solver->seats[host->blocks.items[plan->cut]].offset
					      : host->size;
}

/* `shifts` has what each part's offsets gain. */
static uint64_t planned_offset(const struct solver *solver, const struct plan *plan,
			       const uint64_t shifts[PARTS], uint64_t block)
{
	const struct seat *seat = &solver->seats[block];
	enum part part = seat->position < plan->cut ? HEAD : TAIL;

	return seat->offset + shifts[seat->chain == plan->guest ? GUEST : part];
}

static double planned_score(struct solver *solver, const struct plan *plan, const index_list *edges)
{
	uint64_t head = head_size(solver, plan), shifts[PARTS] = {0}, at = 0;
	const uint64_t sizes[PARTS] = {head, plan->host->size - head, plan->guest->size};
	double score = 0;

	for (size_t i = 0; i < PARTS; at += sizes[plan->order[i++]])
		shifts[plan->order[i]] = plan->order[i] == TAIL ? at - head : at;
	ARRAY_EACH(index, *edges) {
		const struct pair *edge = &solver->graph->edges.items[*index];

		score += jump_score(planned_offset(solver, plan, shifts, edge->from) +
					    solver->graph->blocks.items[edge->from].size,
				    planned_offset(solver, plan, shifts, edge->to), edge->count);
	}
	solver->effort += edges->count;
	return score;
}

static bool keeps_entry_first(const struct solver *solver, const struct plan *plan)
{
	const struct chain *first = solver->seats[0].chain;

	return (first != plan->host || plan->order[0] == HEAD) &&
	       (first != plan->guest || plan->order[0] == GUEST);
}

static void consider(struct solver *solver, struct link *link, struct plan plan)
{
	if (!keeps_entry_first(solver, &plan))
		return;
	plan.gain = planned_score(solver, &plan, &link->edges);
	if (plan.cut < plan.host->blocks.count)
		plan.gain += planned_score(solver, &plan, &plan.host->edges) - plan.host->score;
	if (plan.gain > link->best.gain)
		link->best = plan;
}

static void consider_cut(struct solver *solver, struct link *link, struct plan plan, uint32_t cut)
{
	static const enum part orders[][PARTS] = {
		{HEAD, GUEST, TAIL}, {GUEST, TAIL, HEAD}, {TAIL, HEAD, GUEST}, {TAIL, GUEST, HEAD}};

	plan.cut = cut;
	for (size_t i = 0; cut && cut < plan.host->blocks.count && i < COUNT_OF(orders); i++) {
		plan.order = orders[i];
		consider(solver, link, plan);
	}
}

/* A long host is cut only where that makes a fall-through into or out of the guest. */
static void consider_host(struct solver *solver, struct link *link, struct chain *host,
			  struct chain *guest)
{
	static const enum part uncut[PARTS] = {HEAD, TAIL, GUEST};
	uint32_t length = (uint32_t)host->blocks.count;
	struct plan plan = {.host = host, .guest = guest, .order = uncut, .cut = length};

	consider(solver, link, plan);
	if (length > LONGEST_TO_CUT || solver->effort > EFFORT)
		return;
	for (uint32_t cut = 1; length <= LONGEST_TO_CUT_ANYWHERE && cut < length; cut++)
		consider_cut(solver, link, plan, cut);
	for (size_t i = 0; length > LONGEST_TO_CUT_ANYWHERE && i < link->edges.count; i++) {
		const struct pair *edge = &solver->graph->edges.items[link->edges.items[i]];

		if (edge->to == guest->blocks.items[0])
			consider_cut(solver, link, plan, solver->seats[edge->from].position + 1);
		else if (edge->from == guest->blocks.items[guest->blocks.count - 1])
			consider_cut(solver, link, plan, solver->seats[edge->to].position);
	}
}

static bool gains_more(const void *left, const void *right)
{
	const struct offer *a = left, *b = right;

	return a->gain != b->gain ? a->gain > b->gain : a->link < b->link;
}

static void judge(struct solver *solver, struct link *link)
{
	link->best = (struct plan){0};
	link->age = solver->merges;
	if (link->ends[0]->blocks.count + link->ends[1]->blocks.count > LONGEST_CHAIN)
		return;
	consider_host(solver, link, link->ends[0], link->ends[1]);
	consider_host(solver, link, link->ends[1], link->ends[0]);
}

static void make_offer(struct solver *solver, struct link *link)
{
	link->offer = NULL;
	if (!link->best.host)
		return;
	link->offer = xmalloc(sizeof(*link->offer));
	*link->offer = (struct offer){.link = link, .gain = link->best.gain};
	heap_push(&solver->offers, link->offer, gains_more);
}

static uint64_t *link_number(struct solver *solver, const struct chain *a, const struct chain *b)
{
	return map_insert(&solver->link_of, (uint64_t)(MIN(a, b) - solver->chains) << 32 |
						    (uint64_t)(MAX(a, b) - solver->chains));
}

static void drop_link(struct link *link)
{
	ARRAY_RELEASE(link->edges);
	*link = (struct link){0};
}

/* Returns the link between `heir` and the other end of one of `gone`'s. */
static struct link *hand_over(struct solver *solver, struct link *link, struct chain *gone,
			      struct chain *heir)
{
	struct chain **own = &link->ends[link->ends[1] == gone];
	uint64_t *number = link_number(solver, heir, link->ends[link->ends[0] == gone]);

	if (!*number) {
		*number = (uint64_t)(link - solver->links) + 1;
		*own = heir;
		return *ARRAY_PUSH(heir->links) = link;
	}
	struct link *existing = &solver->links[*number - 1];

	ARRAY_APPEND(existing->edges, link->edges);
	drop_link(link);
	return existing;
}

static void seat_blocks(struct solver *solver, const struct plan *plan, struct chain *heir)
{
	const uint32_t *host = plan->host->blocks.items, *guest = plan->guest->blocks.items;
	const uint32_t *const starts[PARTS] = {host, host + plan->cut, guest};
	const size_t lengths[PARTS] = {plan->cut, plan->host->blocks.count - plan->cut,
				       plan->guest->blocks.count};
	index_list blocks = {0};
	uint64_t offset = 0;

	for (const enum part *part = plan->order; part < plan->order + PARTS; part++) {
		for (const uint32_t *block = starts[*part]; block < starts[*part] + lengths[*part];
		     block++) {
			solver->seats[*block] = (struct seat){heir, offset, (uint32_t)blocks.count};
			*ARRAY_PUSH(blocks) = *block;
			offset += solver->graph->blocks.items[*block].size;
		}
	}
	ARRAY_RELEASE(plan->host->blocks);
	ARRAY_RELEASE(plan->guest->blocks);
	heir->blocks = blocks;
	heir->size = offset;
}

static void refresh(struct solver *solver, struct link *link)
{
	if (link->age == solver->merges)
		return;
	judge(solver, link);
	make_offer(solver, link);
}

/* The hub of a large switch has too many links to judge them all anew. Those wait their turn. */
static void merge(struct solver *solver, struct link *link)
{
	struct plan plan = link->best;
	bool host_has_more = plan.host->links.count >= plan.guest->links.count;
	struct chain *heir = host_has_more ? plan.host : plan.guest,
		     *gone = host_has_more ? plan.guest : plan.host;

	seat_blocks(solver, &plan, heir);
	heir->score += gone->score + plan.gain;
	heir->count += gone->count;
	heir->age = ++solver->merges;
	ARRAY_APPEND(heir->edges, gone->edges);
	ARRAY_APPEND(heir->edges, link->edges);
	drop_link(link);
	ARRAY_EACH(other, gone->links)
		if ((*other)->ends[0])
			refresh(solver, hand_over(solver, *other, gone, heir));
	ARRAY_RELEASE(gone->edges);
	ARRAY_RELEASE(gone->links);
	ARRAY_KEEP(other, heir->links, (*other)->ends[0]);
	if (heir->links.count <= MOST_LINKS_KEPT_FRESH)
		ARRAY_EACH(other, heir->links)
			refresh(solver, *other);
}

static void take_best_offer(struct solver *solver)
{
	struct offer *offer = solver->offers.items[0];
	struct link *link = offer->link;
	bool is_latest = link->offer == offer;

	heap_pop(&solver->offers, gains_more);
	free(offer);
	if (!is_latest)
		return;
	bool is_stale = link->age < MAX(link->ends[0]->age, link->ends[1]->age);

	link->offer = NULL;
	if (is_stale)
		judge(solver, link);
	if (is_stale && solver->effort <= EFFORT)
		make_offer(solver, link);
	else if (link->best.host)
		merge(solver, link);
}

static void add_edge(struct solver *solver, uint32_t index)
{
	const struct pair *edge = &solver->graph->edges.items[index];
	struct chain *from = &solver->chains[edge->from], *to = &solver->chains[edge->to];

	if (from == to)
		return;
	uint64_t *number = link_number(solver, from, to);

	if (!*number) {
		struct link *link = &solver->links[solver->link_count++];

		*link = (struct link){.ends = {from, to}};
		*ARRAY_PUSH(from->links) = *ARRAY_PUSH(to->links) = link;
		*number = solver->link_count;
	}
	*ARRAY_PUSH(solver->links[*number - 1].edges) = index;
}

static void solver_init(struct solver *solver, const struct layout_graph *graph)
{
	*solver = (struct solver){.graph = graph,
				  .chains = xcalloc(graph->blocks.count, sizeof(struct chain)),
				  .seats = xcalloc(graph->blocks.count, sizeof(struct seat)),
				  .links = xcalloc(graph->edges.count, sizeof(struct link))};
	for (uint32_t block = 0; block < graph->blocks.count; block++) {
		struct chain *chain = solver->seats[block].chain = &solver->chains[block];

		*ARRAY_PUSH(chain->blocks) = block;
		chain->size = graph->blocks.items[block].size;
		chain->count = (double)graph->blocks.items[block].count;
	}
	for (uint32_t edge = 0; edge < graph->edges.count; edge++)
		add_edge(solver, edge);
	for (struct link *link = solver->links; link < solver->links + solver->link_count; link++) {
		judge(solver, link);
		make_offer(solver, link);
	}
}

static void solver_release(struct solver *solver)
{
	for (size_t i = 0; i < solver->graph->blocks.count; i++) {
		ARRAY_RELEASE(solver->chains[i].blocks);
		ARRAY_RELEASE(solver->chains[i].edges);
		ARRAY_RELEASE(solver->chains[i].links);
	}
	for (size_t i = 0; i < solver->link_count; i++)
		drop_link(&solver->links[i]);
	free(solver->chains);
	free(solver->seats);
	free(solver->links);
	map_release(&solver->link_of);
	ARRAY_RELEASE(solver->offers);
}

struct ranked_chain {
	double density;
	const struct chain *chain;
};

/* The entry's chain, and then the others by falling count per byte. */
static void join_chains(const struct solver *solver, uint32_t *order)
{
	ARRAY(struct ranked_chain) ranked = {0};

	for (const struct chain *chain = solver->chains;
	     chain < solver->chains + solver->graph->blocks.count; chain++)
		if (chain->blocks.count)
			*ARRAY_PUSH(ranked) = (struct ranked_chain){
				chain == solver->seats[0].chain
					? INFINITY
					: chain->count / (double)MAX(chain->size, 1),
				chain};
	ARRAY_SORT_BY_LARGEST(ranked, density);
	ARRAY_EACH(each, ranked)
		ARRAY_EACH(block, each->chain->blocks)
			*order++ = *block;
	ARRAY_RELEASE(ranked);
}

void ext_tsp_order(const struct layout_graph *graph, uint32_t *order)
{
	struct solver solver;

	solver_init(&solver, graph);
	while (solver.offers.count)
		take_best_offer(&solver);
	join_chains(&solver, order);
	solver_release(&solver);
	ext_tsp_polish(graph, order);
}
