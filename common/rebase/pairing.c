#include "rebase/pairing.h"

#include "base/parallel.h"
#include "base/search.h"
#include "rebase/fingerprint.h"

enum {
	CANDIDATES_READ = 8,	/* the likeliest, whose code is compared */
	NAMESAKES_LIMIT = 4096, /* that are looked at */
	HOLDERS_LIMIT = 64,	/* a feature that more functions have says nothing */
	SIZE_RATIO_LIMIT = 3,	/* of a function to itself under another name */
};

/* What speaks for a candidate beside its code, whose likeness is at most 1. */
static const double for_same_name = 0.3, for_same_file = 0.15, for_same_neighbour = 0.05;
/* The least likeness of a function that has another name than the old one. */
static const double least_as_clone = 0.5, least_as_renamed = 0.6;

/* Hashes, each with the index of a function, in order. */
typedef ARRAY(struct sort_key) function_table;

struct pairing {
	const struct xrefs *const *xrefs;
	function_pairs *pairs;
	double *likenesses; /* by pair, of those made by code alone */
	function_table by_name[BUILDS];
	ARRAY(uint32_t) newcomers; /* the new functions with no namesake in the old build */
	function_table *sketches;  /* of those, by thread and then all in the first */
};

struct candidate {
	uint64_t function;
	double merit;
	double least_likeness;
};

typedef ARRAY(struct candidate) candidate_list;

static const struct function *function_of(const struct pairing *pairing, enum build build,
					  size_t index)
{
	return &pairing->xrefs[build]->functions->list.items[index];
}

/* Appends the key of each of its names. A PLT slot is not the function that it leads to. */
static void add_names(function_table *table, const struct xrefs *xrefs, size_t index)
{
	const struct function *function = &xrefs->functions->list.items[index];
	const struct symbol *past,
		*alias = symbols_within(xrefs->functions->symbols, function->vaddr,
					function->vaddr + 1, &past);

	if (function_is_plt(function))
		*ARRAY_PUSH(*table) = (struct sort_key){~lasting_name(function->name), index};
	for (; function->origin == ORIGIN_SYMBOL && alias < past; alias++)
		if (alias->type != STT_NOTYPE || alias->name == function->name)
			*ARRAY_PUSH(*table) = (struct sort_key){lasting_name(alias->name), index};
}

static bool is_head(const struct xrefs *xrefs, size_t index)
{
	return xrefs_group(xrefs, index) == index + 1;
}

static void list_names(void *context, size_t build, unsigned thread)
{
	struct pairing *pairing = context;
	const struct xrefs *xrefs = pairing->xrefs[build];
	function_table *table = &pairing->by_name[build];

	(void)thread;
	for (size_t index = 0; index < xrefs->functions->list.count; index++)
		if (is_head(xrefs, index))
			add_names(table, xrefs, index);
	sort_keys(table->items, table->count);
}

/* The entries with that key; none if there are more than `limit`. */
static function_table entries_of(const function_table *table, uint64_t key, size_t limit)
{
	size_t first = ARRAY_COUNT_BELOW(*table, key, key), count = 0;

	while (count <= limit && first + count < table->count &&
	       table->items[first + count].key == key)
		count++;
	return (function_table){.items = count ? table->items + first : NULL,
				.count = count <= limit ? count : 0};
}

static const char *file_of(const struct pairing *pairing, enum build build, size_t index)
{
	uint32_t symbol = function_of(pairing, build, index)->symbol;
	const struct symbols *symbols = pairing->xrefs[build]->functions->symbols;
	const char *file = symbol == SYMBOL_NONE ? NULL : symbols->list.items[symbol].file;

	return file ? span_base_name(span_of(file)).at : "";
}

/* Empty if it has none, or if there is no such function. */
static const char *name_of(const struct pairing *pairing, enum build build, size_t index)
{
	size_t count = pairing->xrefs[build]->functions->list.count;

	return index < count ? function_of(pairing, build, index)->name : "";
}

static bool have_same_name(const struct pairing *pairing, size_t old, size_t new)
{
	const char *name = name_of(pairing, OLD, old);

	return *name && !strcmp(name, name_of(pairing, NEW, new));
}

static bool have_same_file(const struct pairing *pairing, size_t old, size_t new)
{
	return !strcmp(file_of(pairing, OLD, old), file_of(pairing, NEW, new));
}

static double merit_of(const struct pairing *pairing, size_t old, size_t new)
{
	return for_same_name * have_same_name(pairing, old, new) +
	       for_same_file * have_same_file(pairing, old, new) +
	       for_same_neighbour * (have_same_name(pairing, old - 1, new - 1) +
				     have_same_name(pairing, old + 1, new + 1));
}

/* Whether another of the old namesakes has a better claim to a new function. */
static bool is_claimed(const struct pairing *pairing, uint64_t key, size_t old, size_t new)
{
	function_table rivals = entries_of(&pairing->by_name[OLD], key, HOLDERS_LIMIT);

	if (have_same_name(pairing, old, new) && have_same_file(pairing, old, new))
		return false;
	ARRAY_EACH(rival, rivals)
		if (rival->item != old && have_same_name(pairing, rival->item, new) &&
		    have_same_file(pairing, rival->item, new))
			return true;
	return !rivals.count;
}

/* Sums the merits of a function that is listed twice if `adds`, and puts the best first. */
static void rank(candidate_list *candidates, bool adds)
{
	size_t kept = 0;

	ARRAY_SORT_BY(*candidates, function);
	ARRAY_EACH(candidate, *candidates)
		if (!kept || candidates->items[kept - 1].function != candidate->function)
			candidates->items[kept++] = *candidate;
		else if (adds)
			candidates->items[kept - 1].merit += candidate->merit;
	candidates->count = kept;
	ARRAY_SORT_BY_LARGEST(*candidates, merit);
	candidates->count = MIN(kept, CANDIDATES_READ);
}

/* Reads the candidates' code. Returns the best one's likeness; `is_tie` if another is as good. */
static double choose(const struct pairing *pairing, struct function_pair *pair,
		     const feature_list *print, const candidate_list *candidates, bool *is_tie)
{
	feature_list other = {0};
	double best = 0, best_likeness = 0;

	ARRAY_EACH(candidate, *candidates) {
		fingerprint_take(&other, pairing->xrefs[NEW], candidate->function);

		double likeness = fingerprint_likeness(print, &other);
		double score = likeness + merit_of(pairing, pair->old, candidate->function);

		if (likeness < candidate->least_likeness || score < best)
			continue;
		*is_tie = score == best && pair->new != GRAPH_NONE;
		if (*is_tie)
			continue;
		pair->new = (uint32_t)candidate->function;
		best = score;
		best_likeness = likeness;
	}
	ARRAY_RELEASE(other);
	return best_likeness;
}

static void pair_by_name(void *context, size_t index, unsigned thread)
{
	const struct pairing *pairing = context;
	struct function_pair *pair = &pairing->pairs->items[index];
	function_table names = {0};
	candidate_list candidates = {0};
	feature_list print = {0};
	bool is_tie;

	(void)thread;
	add_names(&names, pairing->xrefs[OLD], pair->old);
	ARRAY_EACH(name, names) {
		function_table namesakes =
			entries_of(&pairing->by_name[NEW], name->key, NAMESAKES_LIMIT);

		ARRAY_EACH(namesake, namesakes)
			*ARRAY_PUSH(candidates) = (struct candidate){
				.function = namesake->item,
				.merit = merit_of(pairing, pair->old, namesake->item),
				.least_likeness =
					is_claimed(pairing, name->key, pair->old, namesake->item)
						? least_as_clone
						: 0};
	}
	rank(&candidates, false);
	pair->new = GRAPH_NONE;
	if (candidates.count == 1 && candidates.items->least_likeness == 0) {
		pair->new = (uint32_t)candidates.items->function;
	} else if (candidates.count) {
		fingerprint_take(&print, pairing->xrefs[OLD], pair->old);
		choose(pairing, pair, &print, &candidates, &is_tie);
	}
	ARRAY_RELEASE(print);
	ARRAY_RELEASE(candidates);
	ARRAY_RELEASE(names);
}

static void list_newcomers(struct pairing *pairing)
{
	const struct xrefs *xrefs = pairing->xrefs[NEW];
	bool *is_known = xcalloc(xrefs->functions->list.count, sizeof(*is_known));

	ARRAY_EACH(name, pairing->by_name[NEW])
		is_known[name->item] |= ARRAY_FIND(pairing->by_name[OLD], key, name->key) != NULL;
	for (uint32_t index = 0; index < xrefs->functions->list.count; index++)
		if (!is_known[index] && is_head(xrefs, index) &&
		    !function_is_plt(function_of(pairing, NEW, index)))
			*ARRAY_PUSH(pairing->newcomers) = index;
	free(is_known);
}

static void sketch_newcomer(void *context, size_t index, unsigned thread)
{
	struct pairing *pairing = context;
	uint32_t function = pairing->newcomers.items[index];
	uint64_t sketch[SKETCH_SIZE];
	feature_list print = {0};

	fingerprint_take(&print, pairing->xrefs[NEW], function);
	for (size_t i = fingerprint_sketch(&print, sketch); i--;)
		*ARRAY_PUSH(pairing->sketches[thread]) = (struct sort_key){sketch[i], function};
	ARRAY_RELEASE(print);
}

static bool have_like_sizes(const struct pairing *pairing, size_t old, size_t new)
{
	uint64_t was = function_of(pairing, OLD, old)->size,
		 is = function_of(pairing, NEW, new)->size;

	return MAX(was, is) / SIZE_RATIO_LIMIT <= MIN(was, is);
}

static void pair_by_code(void *context, size_t index, unsigned thread)
{
	const struct pairing *pairing = context;
	struct function_pair *pair = &pairing->pairs->items[index];
	candidate_list candidates = {0};
	uint64_t sketch[SKETCH_SIZE];
	feature_list print = {0};
	bool is_tie = false;

	(void)thread;
	if (pair->new != GRAPH_NONE || function_is_plt(function_of(pairing, OLD, pair->old)))
		return;
	fingerprint_take(&print, pairing->xrefs[OLD], pair->old);
	for (size_t i = fingerprint_sketch(&print, sketch); i--;) {
		function_table holders = entries_of(pairing->sketches, sketch[i], HOLDERS_LIMIT);

		ARRAY_EACH(holder, holders)
			if (have_like_sizes(pairing, pair->old, holder->item))
				*ARRAY_PUSH(candidates) =
					(struct candidate){.function = holder->item,
							   .merit = 1 / (double)holders.count,
							   .least_likeness = least_as_renamed};
	}
	rank(&candidates, true);
	/* Reading code is slow, and one that shares much less than the best will not win. */
	while (candidates.count &&
	       2 * candidates.items[candidates.count - 1].merit < candidates.items[0].merit)
		candidates.count--;
	pairing->likenesses[index] = choose(pairing, pair, &print, &candidates, &is_tie);
	if (is_tie)
		pair->new = GRAPH_NONE;
	ARRAY_RELEASE(print);
	ARRAY_RELEASE(candidates);
}

/* Of the old functions that resemble one new function, only the closest have become it. */
static void keep_closest(struct pairing *pairing)
{
	struct function_pair *pairs = pairing->pairs->items;
	double *best = xcalloc(pairing->xrefs[NEW]->functions->list.count, sizeof(*best));

	for (size_t i = 0; i < pairing->pairs->count; i++)
		if (pairs[i].new != GRAPH_NONE)
			best[pairs[i].new] = MAX(best[pairs[i].new], pairing->likenesses[i]);
	for (size_t i = 0; i < pairing->pairs->count; i++)
		if (pairs[i].new != GRAPH_NONE && pairing->likenesses[i] < best[pairs[i].new])
			pairs[i].new = GRAPH_NONE;
	free(best);
}

static void pair_renamed(struct pairing *pairing)
{
	unsigned width = parallel_width();

	pairing->sketches = xcalloc(width, sizeof(*pairing->sketches));
	pairing->likenesses = xcalloc(pairing->pairs->count, sizeof(*pairing->likenesses));
	list_newcomers(pairing);
	parallel_for(pairing->newcomers.count, sketch_newcomer, pairing);
	for (unsigned thread = 1; thread < width; thread++) {
		ARRAY_APPEND(pairing->sketches[0], pairing->sketches[thread]);
		ARRAY_RELEASE(pairing->sketches[thread]);
	}
	sort_keys(pairing->sketches->items, pairing->sketches->count);
	parallel_for(pairing->pairs->count, pair_by_code, pairing);
	keep_closest(pairing);
	ARRAY_RELEASE(pairing->sketches[0]);
	ARRAY_RELEASE(pairing->newcomers);
	free(pairing->sketches);
	free(pairing->likenesses);
}

void functions_pair(function_pairs *pairs, const struct xrefs *const xrefs[BUILDS])
{
	struct pairing pairing = {.xrefs = xrefs, .pairs = pairs};
	bool is_any_left = false;

	parallel_for(BUILDS, list_names, &pairing);
	parallel_for(pairs->count, pair_by_name, &pairing);
	ARRAY_EACH(pair, *pairs)
		is_any_left |= pair->new == GRAPH_NONE;
	if (is_any_left)
		pair_renamed(&pairing);
	ARRAY_RELEASE(pairing.by_name[OLD]);
	ARRAY_RELEASE(pairing.by_name[NEW]);
}
