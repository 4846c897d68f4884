#include "sampleprof/context_pieces.h"

#include "base/parallel.h"

enum {
	STACKS_PER_TASK = 64,
	DEALER_LIMIT = 4, /* more would only wait for the tree */
};

/* The pieces of one inline instance under one list of callers. */
struct hand {
	const struct inline_instance *instance; /* NULL for the root */
	size_t first_call, call_count;		/* its context, in the dealer's `calls` */
	struct context_piece *first, *last;
};

/* One thread. It works out the hands of a task by itself, and takes them to the tree under lock. */
struct dealer {
	struct dealing *dealing;
	struct pool *pool;
	call_list callers, whole, calls;
	ARRAY(struct hand) hands;
	size_t first_hand; /* under the present callers */
	size_t *places;	   /* in `hands`, perhaps stale: the root's, and then each instance's */
	char gap[64];	   /* keeps the next dealer off this one's cache lines */
};

struct dealing {
	struct context_pieces *pieces;
	struct context_finder *finder;
	const struct source_map *source;
	const struct counts *counts;
	ARRAY(bool) starts_piece; /* by step: it was inlined through other calls than the last */
	ARRAY(struct dealer) dealers;
	pthread_mutex_t lock;
};

/* As in llvm-profgen, two functions that were inlined at one site are not told apart. */
static bool have_same_callers(const struct inline_instance *a, const struct inline_instance *b)
{
	for (; a != b && a->caller && b->caller; a = a->caller, b = b->caller)
		if (a->raw_site != b->raw_site || a->caller->function != b->caller->function)
			return false;
	return a == b || (!a->caller && !b->caller);
}

static void mark_piece_starts(struct dealing *dealing)
{
	const struct inline_instance *last = NULL;

	ARRAY_EACH(step, dealing->source->steps) {
		*ARRAY_PUSH(dealing->starts_piece) =
			!step->instance || !last || !have_same_callers(step->instance, last);
		last = step->instance;
	}
}

/* Code with no DWARF is as opaque as another module, so a context starts afresh inside it. */
static void expand_callers(struct dealer *dealer, const struct sample_counter *counter)
{
	call_list *callers = &dealer->callers;

	callers->count = 0;
	dealer->first_hand = dealer->hands.count;
	ARRAY_EACH(call, counter->callers) {
		const struct source_instruction *step =
			source_map_located(dealer->dealing->source, *call);

		if (!step) {
			callers->count = 0;
			continue;
		}
		calls_add_inliners(callers, step->instance);
		*ARRAY_PUSH(*callers) = (struct call){step->instance->function, step->location};
	}
}

static struct hand *hand_of(struct dealer *dealer, const struct inline_instance *instance)
{
	size_t *place = &dealer->places[instance ? 1 + instance->number : 0];
	struct hand hand = {.instance = instance, .first_call = dealer->calls.count};

	if (*place >= dealer->first_hand && *place < dealer->hands.count &&
	    dealer->hands.items[*place].instance == instance)
		return &dealer->hands.items[*place];
	if (instance) {
		calls_of_context(&dealer->whole, &dealer->callers, instance,
				 dealer->dealing->finder->max_depth);
		calls_append(&dealer->calls, &dealer->whole);
		hand.call_count = dealer->whole.count;
	}
	*place = dealer->hands.count;
	*ARRAY_PUSH(dealer->hands) = hand;
	return &dealer->hands.items[*place];
}

static void deal(struct dealer *dealer, const struct inline_instance *instance,
		 struct context_piece piece)
{
	struct hand *hand = hand_of(dealer, instance);

	piece.next = hand->first;
	hand->first = memcpy(pool_take(dealer->pool, sizeof(piece)), &piece, sizeof(piece));
	if (!hand->last)
		hand->last = hand->first;
}

static void deal_range(struct dealer *dealer, const struct pair *range)
{
	const struct source_map *source = dealer->dealing->source;
	const bool *starts_piece = dealer->dealing->starts_piece.items;
	const uint64_t *vaddrs = source->vaddrs.items;
	size_t count = source->vaddrs.count;

	for (size_t first = source_map_index(source, range->from), end;
	     first < count && vaddrs[first] <= range->to; first = end) {
		for (end = first + 1;
		     end < count && vaddrs[end] <= range->to && !starts_piece[end];)
			end++;
		deal(dealer, source_map_instance(source, first),
		     (struct context_piece){.pair = range,
					    .first_step = (uint32_t)first,
					    .step_count = (uint32_t)(end - first)});
	}
}

static void deal_branch(struct dealer *dealer, const struct pair *branch)
{
	const struct source_map *source = dealer->dealing->source;
	size_t step = source_map_locate(source, branch->from);

	deal(dealer, step != NO_STEP ? source_map_instance(source, step) : NULL,
	     (struct context_piece){.pair = branch,
				    .callee = program_callee(source->program, branch->to),
				    .first_step = (uint32_t)step});
}

/* llvm-profgen files a head under the raw discriminator, apart from the callee's lines. */
static void add_heads(const struct dealing *dealing, struct function_samples *node,
		      const struct context_piece *piece)
{
	const struct source_instruction *steps = dealing->source->steps.items;

	for (; piece; piece = piece->next)
		if (piece->callee)
			samples_add_head(dealing->finder->tree, node,
					 node->parent ? steps[piece->first_step].raw_location : 0,
					 piece->callee, piece->pair->count);
}

static void hand_in(void *context)
{
	const struct dealer *dealer = context;
	struct context_finder *finder = dealer->dealing->finder;
	struct context_pieces *pieces = dealer->dealing->pieces;

	ARRAY_EACH(hand, dealer->hands) {
		const struct call *calls =
			hand->call_count ? &dealer->calls.items[hand->first_call] : NULL;
		struct function_samples *node =
			hand->instance ? context_finder_descend(finder, calls, hand->call_count,
								hand->instance)
				       : &finder->tree->root;

		add_heads(dealer->dealing, node, hand->first);
		while (pieces->by_node.count <= node->number)
			*ARRAY_PUSH(pieces->by_node) = NULL;
		hand->last->next = pieces->by_node.items[node->number];
		pieces->by_node.items[node->number] = hand->first;
	}
}

/* Stacks are sorted, so in their order the tree grows branch by branch, within the cache. */
static void deal_some(void *context, size_t task, unsigned thread)
{
	struct dealing *dealing = context;
	struct dealer *dealer = &dealing->dealers.items[thread];
	const struct counts *counts = dealing->counts;
	size_t end = MIN((task + 1) * STACKS_PER_TASK, counts->by_stack.count);

	dealer->hands.count = dealer->calls.count = 0;
	for (size_t stack = task * STACKS_PER_TASK; stack < end; stack++) {
		const struct sample_counter *counter = counts_under(counts, stack);

		if (!counter)
			continue;
		expand_callers(dealer, counter);
		ARRAY_EACH(range, counter->ranges)
			deal_range(dealer, range);
		ARRAY_EACH(branch, counter->branches)
			deal_branch(dealer, branch);
	}
	with_lock(&dealing->lock, hand_in, dealer);
}

static void deal_all(void *context)
{
	struct dealing *dealing = context;
	unsigned width = MIN(parallel_width(), DEALER_LIMIT);

	mark_piece_starts(dealing);
	for (unsigned i = 0; i < width; i++)
		*ARRAY_PUSH(dealing->dealers) = (struct dealer){
			.dealing = dealing,
			.pool = sample_tree_add_pool(dealing->finder->tree),
			.places = xcalloc(1 + dealing->source->instances.count, sizeof(size_t))};
	parallel_for_on(width,
			(dealing->counts->by_stack.count + STACKS_PER_TASK - 1) / STACKS_PER_TASK,
			deal_some, dealing);
}

static void release_dealing(void *context)
{
	struct dealing *dealing = context;

	ARRAY_EACH(dealer, dealing->dealers) {
		ARRAY_RELEASE(dealer->callers);
		ARRAY_RELEASE(dealer->whole);
		ARRAY_RELEASE(dealer->calls);
		ARRAY_RELEASE(dealer->hands);
		free(dealer->places);
	}
	ARRAY_RELEASE(dealing->dealers);
	ARRAY_RELEASE(dealing->starts_piece);
}

void context_pieces_deal(struct context_pieces *pieces, struct context_finder *finder,
			 const struct source_map *source, const struct counts *counts)
{
	pieces->tree = finder->tree;
	pieces->source = source;
	with_clean_up(deal_all, release_dealing,
		      &(struct dealing){.pieces = pieces,
					.finder = finder,
					.source = source,
					.counts = counts,
					.lock = PTHREAD_MUTEX_INITIALIZER});
}

void context_pieces_release(struct context_pieces *pieces)
{
	ARRAY_RELEASE(pieces->by_node);
}

void context_pieces_list(const struct context_pieces *pieces, size_t node,
			 struct sample_counter *counter)
{
	const uint64_t *vaddrs = pieces->source->vaddrs.items;

	counter->ranges.count = counter->branches.count = 0;
	for (const struct context_piece *piece = pieces->by_node.items[node]; piece;
	     piece = piece->next)
		if (piece->step_count)
			pairs_add(&counter->ranges, vaddrs[piece->first_step],
				  vaddrs[piece->first_step + piece->step_count - 1],
				  piece->pair->count);
		else
			*ARRAY_PUSH(counter->branches) = *piece->pair;
}
