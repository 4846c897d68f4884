/*
 * Matching starts at the nodes that have rare features, and spreads to their neighbours, always
 * taking the most convincing pair next. A pair is convincing if its nodes have the same features,
 * rare ones above all, and if their neighbours are partners.
 */
#include "rebase/matching.h"

#include <math.h>

#include "rebase/features.h"

enum {
	GRADES = 64,	   /* of scores, in the queue */
	FAN_LIMIT = 6,	   /* with more links than this, only those of one case are proposed */
	VOTERS_LIMIT = 32, /* the neighbours in each direction that have a say */
};

static const float kind_weights[FEATURE_KINDS] = {
	[FEATURE_REGISTERS] = 0.15F, [FEATURE_COPY] = 0.15F,  [FEATURE_OPCODE] = 0.6F,
	[FEATURE_CONSTANT] = 1,	     [FEATURE_REFERENCE] = 2, [FEATURE_SEQUENCE] = 0.5F,
};
static const float neighbour_weight = 8, doubt = 4, least_score = 0.35F;
/* In each round, a feature proposes all pairs of the free nodes that have it, if so few. */
static const size_t seed_limits[] = {2, 4, 16, 64};

struct candidate {
	uint32_t nodes[BUILDS];
};

struct share {
	uint32_t feature; /* numbered in the order of the hashes */
	float weight;
};

struct matcher {
	struct matching *matching;
	feature_list features; /* of both builds, by hash; an item is node * BUILDS + build */
	/* By item. */
	float *totals;
	uint32_t *starts;     /* in `shares` */
	struct share *shares; /* each node's features, in order */
	ARRAY(struct candidate) queue[GRADES];
	int best_grade;
};

static size_t item_of(enum build build, uint32_t node)
{
	return (size_t)node * BUILDS + build;
}

static size_t run_end(const feature_list *features, size_t first)
{
	size_t end = first + 1;

	while (end < features->count && features->items[end].key == features->items[first].key)
		end++;
	return end;
}

static void weigh_features(struct matcher *matcher, const struct flow_graph graphs[BUILDS])
{
	feature_list *features = &matcher->features;
	size_t items =
		item_of(OLD, (uint32_t)MAX(graphs[OLD].nodes.count, graphs[NEW].nodes.count));
	uint32_t *filled = xcalloc(items, sizeof(*filled));

	matcher->totals = xcalloc(items, sizeof(*matcher->totals));
	matcher->starts = xcalloc(items + 1, sizeof(*matcher->starts));
	for (size_t item = 0; item < items; item++) {
		if (item / BUILDS < graphs[item % BUILDS].nodes.count)
			features_add(features, &graphs[item % BUILDS], (uint32_t)(item / BUILDS),
				     item);
		matcher->starts[item + 1] = (uint32_t)features->count;
	}
	sort_keys(features->items, features->count);
	matcher->shares = xcalloc(features->count, sizeof(*matcher->shares));
	for (size_t first = 0, end; first < features->count; first = end) {
		end = run_end(features, first);

		float rarity = log2f(2 + (float)items / (float)(end - first));
		struct share share = {
			.feature = (uint32_t)first,
			.weight = rarity * kind_weights[feature_kind(features->items[first].key)]};

		for (size_t i = first; i < end; i++) {
			size_t item = features->items[i].item;

			matcher->shares[matcher->starts[item] + filled[item]++] = share;
			matcher->totals[item] += share.weight;
		}
	}
	free(filled);
}

static float common_weight(const struct matcher *matcher, size_t one, size_t other)
{
	const struct share *a = matcher->shares + matcher->starts[one],
			   *a_end = matcher->shares + matcher->starts[one + 1],
			   *b = matcher->shares + matcher->starts[other],
			   *b_end = matcher->shares + matcher->starts[other + 1];
	float weight = 0;

	while (a < a_end && b < b_end) {
		uint32_t in_a = a->feature, in_b = b->feature;

		weight += in_a == in_b ? a->weight : 0;
		a += in_a <= in_b;
		b += in_b <= in_a;
	}
	return weight;
}

static const struct link *link_to(struct links links, uint32_t node)
{
	for (size_t i = 0; i < links.count; i++)
		if (links.items[i].node == node)
			return &links.items[i];
	return NULL;
}

/* Looks from the end that has fewer links. */
static const struct link *link_between(const struct outline *outline, uint32_t node,
				       uint32_t neighbour, enum direction direction)
{
	struct links own = outline_links(outline, node, direction);
	struct links theirs = outline_links(outline, neighbour, !direction);

	return own.count <= theirs.count ? link_to(own, neighbour) : link_to(theirs, node);
}

static bool is_two_links_away(const struct outline *outline, uint32_t node, uint32_t far,
			      enum direction direction)
{
	struct links links = outline_links(outline, node, direction);

	for (size_t i = 0; i < MIN(links.count, FAN_LIMIT); i++)
		if (link_between(outline, links.items[i].node, far, direction))
			return true;
	return false;
}

struct votes {
	float in_favour, against;
};

/* Each neighbour of one node that has a partner says whether that is beside the other node. */
static void poll_neighbours(struct votes *votes, const struct matching *matching,
			    struct candidate pair, enum build build, enum direction direction)
{
	const struct outline *other = &matching->outlines[!build];
	struct links links =
		outline_links(&matching->outlines[build], pair.nodes[build], direction);
	float say = 1 / sqrtf((float)MAX(MIN(links.count, VOTERS_LIMIT), 2) / 2);

	for (size_t i = 0; i < MIN(links.count, VOTERS_LIMIT); i++) {
		uint32_t partner = matching->partners[build][links.items[i].node];

		if (partner == GRAPH_NONE)
			continue;
		const struct link *link =
			link_between(other, pair.nodes[!build], partner, direction);

		if (link)
			votes->in_favour += link->way == links.items[i].way ? say : say / 2;
		else if (is_two_links_away(other, pair.nodes[!build], partner, direction))
			votes->in_favour += say / 4;
		else
			votes->against += say / 2;
	}
}

static uint32_t entry_of(const struct outline *outline)
{
	return outline->graph->entry == GRAPH_NONE ? GRAPH_NONE
						   : outline->landings[outline->graph->entry];
}

/* The next node in address order that does work; past the last or first there is none. */
static uint32_t beside(const struct outline *outline, uint32_t node, enum direction direction)
{
	do
		node = direction == FORWARDS ? node + 1 : node - 1;
	while (node < outline->graph->nodes.count && !outline_has(outline, node));
	return node < outline->graph->nodes.count ? node : GRAPH_NONE;
}

static struct candidate pair_beside(const struct matching *matching, struct candidate pair,
				    enum direction direction)
{
	return (struct candidate){{beside(&matching->outlines[OLD], pair.nodes[OLD], direction),
				   beside(&matching->outlines[NEW], pair.nodes[NEW], direction)}};
}

static float score_of(const struct matcher *matcher, struct candidate pair)
{
	const struct matching *matching = matcher->matching;
	size_t old = item_of(OLD, pair.nodes[OLD]), new = item_of(NEW, pair.nodes[NEW]);
	struct votes votes = {0};

	if (pair.nodes[OLD] == entry_of(&matching->outlines[OLD]) &&
	    pair.nodes[NEW] == entry_of(&matching->outlines[NEW]))
		votes.in_favour += 2;
	for (enum direction direction = 0; direction < DIRECTIONS; direction++) {
		struct candidate next = pair_beside(matching, pair, direction);

		poll_neighbours(&votes, matching, pair, OLD, direction);
		poll_neighbours(&votes, matching, pair, NEW, direction);
		if (next.nodes[OLD] != GRAPH_NONE && next.nodes[NEW] != GRAPH_NONE &&
		    matching->partners[OLD][next.nodes[OLD]] == next.nodes[NEW])
			votes.in_favour += 0.3F;
	}
	return (2 * common_weight(matcher, old, new) + neighbour_weight * votes.in_favour) /
	       (matcher->totals[old] + matcher->totals[new] + doubt +
		neighbour_weight * (votes.in_favour + votes.against));
}

static bool is_free(const struct matching *matching, enum build build, uint32_t node)
{
	return node != GRAPH_NONE && matching->partners[build][node] == GRAPH_NONE;
}

/* -1 for a pair that is out of the question. */
static int grade_of(const struct matcher *matcher, struct candidate pair)
{
	if (!is_free(matcher->matching, OLD, pair.nodes[OLD]) ||
	    !is_free(matcher->matching, NEW, pair.nodes[NEW]))
		return -1;
	float score = score_of(matcher, pair);

	return score < least_score ? -1 : MIN((int)(score * GRADES), GRADES - 1);
}

static void enqueue(struct matcher *matcher, struct candidate pair, int grade)
{
	if (grade >= 0)
		*ARRAY_PUSH(matcher->queue[grade]) = pair;
	matcher->best_grade = MAX(matcher->best_grade, grade);
}

static void propose(struct matcher *matcher, uint32_t old, uint32_t new)
{
	struct candidate pair = {{old, new}};

	enqueue(matcher, pair, grade_of(matcher, pair));
}

static void propose_linked(struct matcher *matcher, struct links old, struct links new)
{
	if (old.count * new.count <= (size_t)FAN_LIMIT * FAN_LIMIT) {
		for (size_t i = 0; i < old.count; i++)
			for (size_t j = 0; j < new.count; j++)
				propose(matcher, old.items[i].node, new.items[j].node);
		return;
	}
	/* Cases are in the order of their numbers. */
	for (size_t i = 0, j = 0; i < old.count && j < new.count;) {
		uint32_t in_old = old.items[i].way, in_new = new.items[j].way;

		if (in_old == in_new)
			propose(matcher, old.items[i].node, new.items[j].node);
		i += in_old <= in_new;
		j += in_new <= in_old;
	}
}

/* Also those that are a link further in one build, where a node has come or gone. */
static void propose_neighbours(struct matcher *matcher, struct candidate pair,
			       enum direction direction)
{
	const struct outline *outlines = matcher->matching->outlines;
	struct links old = outline_links(&outlines[OLD], pair.nodes[OLD], direction);
	struct links new = outline_links(&outlines[NEW], pair.nodes[NEW], direction);
	struct candidate next = pair_beside(matcher->matching, pair, direction);

	propose(matcher, next.nodes[OLD], next.nodes[NEW]);
	propose_linked(matcher, old, new);
	if (old.count > FAN_LIMIT || new.count > FAN_LIMIT)
		return;
	for (size_t i = 0; i < old.count; i++)
		if (is_free(matcher->matching, OLD, old.items[i].node))
			propose_linked(matcher,
				       outline_links(&outlines[OLD], old.items[i].node, direction),
				       new);
	for (size_t i = 0; i < new.count; i++)
		if (is_free(matcher->matching, NEW, new.items[i].node))
			propose_linked(matcher, old,
				       outline_links(&outlines[NEW], new.items[i].node, direction));
}

static void spread(struct matcher *matcher)
{
	while (matcher->best_grade >= 0) {
		int queued = MIN(matcher->best_grade, GRADES - 1);

		if (!matcher->queue[queued].count) {
			matcher->best_grade--;
			continue;
		}
		struct candidate pair =
			matcher->queue[queued].items[--matcher->queue[queued].count];
		int grade = grade_of(matcher, pair);

		/* Pairs that were made in the meantime may speak against it. */
		if (grade < queued) {
			enqueue(matcher, pair, grade);
			continue;
		}
		matcher->matching->partners[OLD][pair.nodes[OLD]] = pair.nodes[NEW];
		matcher->matching->partners[NEW][pair.nodes[NEW]] = pair.nodes[OLD];
		propose_neighbours(matcher, pair, FORWARDS);
		propose_neighbours(matcher, pair, BACKWARDS);
	}
}

static bool is_free_item(const struct matcher *matcher, size_t item)
{
	return is_free(matcher->matching, item % BUILDS, (uint32_t)(item / BUILDS));
}

static void seed(struct matcher *matcher, size_t limit)
{
	feature_list *features = &matcher->features;
	ARRAY(uint32_t) holders[BUILDS] = {0};

	ARRAY_KEEP(feature, *features,
		   feature_kind(feature->key) >= FEATURE_OPCODE &&
			   is_free_item(matcher, feature->item));
	for (size_t first = 0, end; first < features->count; first = end) {
		end = run_end(features, first);
		holders[OLD].count = holders[NEW].count = 0;
		for (size_t i = first; i < end; i++) {
			size_t item = features->items[i].item;

			if (i == first || item != features->items[i - 1].item)
				*ARRAY_PUSH(holders[item % BUILDS]) = (uint32_t)(item / BUILDS);
		}
		if (holders[OLD].count * holders[NEW].count > limit)
			continue;
		ARRAY_EACH(old, holders[OLD])
			ARRAY_EACH(new, holders[NEW])
				propose(matcher, *old, *new);
	}
	ARRAY_RELEASE(holders[OLD]);
	ARRAY_RELEASE(holders[NEW]);
}

static void matcher_release(struct matcher *matcher)
{
	ARRAY_RELEASE(matcher->features);
	free(matcher->totals);
	free(matcher->starts);
	free(matcher->shares);
	for (int grade = 0; grade < GRADES; grade++)
		ARRAY_RELEASE(matcher->queue[grade]);
}

void matching_find(struct matching *matching, const struct flow_graph graphs[BUILDS])
{
	struct matcher matcher = {.matching = matching, .best_grade = -1};

	for (enum build build = 0; build < BUILDS; build++) {
		size_t size = graphs[build].nodes.count * sizeof(uint32_t);

		outline_init(&matching->outlines[build], &graphs[build]);
		matching->partners[build] = memset(xmalloc(size), 0xff, size);
	}
	weigh_features(&matcher, graphs);
	propose(&matcher, entry_of(&matching->outlines[OLD]), entry_of(&matching->outlines[NEW]));
	for (size_t round = 0; round < COUNT_OF(seed_limits); round++) {
		seed(&matcher, seed_limits[round]);
		spread(&matcher);
	}
	matching->confidence = xcalloc(graphs[NEW].nodes.count, sizeof(*matching->confidence));
	for (uint32_t node = 0; node < graphs[NEW].nodes.count; node++)
		if (!is_free(matching, NEW, node))
			matching->confidence[node] =
				score_of(&matcher,
					 (struct candidate){{matching->partners[NEW][node], node}});
	matcher_release(&matcher);
}

void matching_release(struct matching *matching)
{
	for (enum build build = 0; build < BUILDS; build++) {
		outline_release(&matching->outlines[build]);
		free(matching->partners[build]);
	}
	free(matching->confidence);
}
