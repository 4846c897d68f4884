#include "view/diff/diff.h"

#include <math.h>

#include "base/timing.h"
#include "binary/symbol_name.h"
#include "view/naming.h"

enum {
	USUAL_DEPTH = 32,     /* of a branch stack */
	NOISE_DEVIATIONS = 3, /* with 2, many of hundreds of functions would stand out by chance */
};

const char *const side_names[SIDES] = {"old", "new"};

/* The module's key without its label. */
static const char *identity_of(const struct image *image, const struct view *view)
{
	return strchr(modules_at(&view->profile.modules, image->module)->key, '@');
}

/* Build ids cannot tell, since BOLT gives every rewrite of a binary the same one. */
static bool same_file(const struct elf_file *a, const struct elf_file *b)
{
	return !strcmp(a->path, b->path) || span_equal(a->image, b->image);
}

const struct image *diff_twin_of(const struct image *image, const struct view *view,
				 const struct view *other)
{
	ARRAY_EACH(each, other->images) {
		const struct image *twin = *each;

		if (image->has_file != twin->has_file)
			continue;
		if (image->has_file ? same_file(&image->binary.file, &twin->binary.file)
				    : !strcmp(identity_of(image, view), identity_of(twin, other)))
			return twin;
	}
	return NULL;
}

static double overlap_of_ranges(const struct image *old, const struct image *new,
				const struct view views[SIDES])
{
	double overlap = 0;

	for (size_t i = 0, j = 0; i < old->ranges.count && j < new->ranges.count;) {
		const struct code_range *a = &old->ranges.items[i], *b = &new->ranges.items[j];
		int order = a->start != b->start ? COMPARE(a->start, b->start)
						 : COMPARE(a->end, b->end);

		if (!order)
			overlap += fmin(percent(range_weight(a), views[SIDE_OLD].weight),
					percent(range_weight(b), views[SIDE_NEW].weight));
		i += order <= 0;
		j += order >= 0;
	}
	return overlap;
}

/*
 * The name that a function keeps from build to build: without what compilers and BOLT append to
 * its parts and copies (.cold, .isra.0, .llvm.8127, .org.0).
 */
static void put_lasting_name(struct buffer *out, const struct hot_function *hot)
{
	if (!function_has_name(hot->function)) {
		display_name_of_function(out, hot->image, hot->function, NAME_MANGLED);
		return;
	}
	buffer_put_span(out, symbol_cut(function_plain_name(hot->image, hot->function),
					SUFFIXES_THAT_VARY));
	buffer_put(out, hot->function->origin == ORIGIN_PLT_SLOT ? "@plt" : "");
}

uint32_t diff_name_number(struct diff *diff, const struct hot_function *hot)
{
	struct buffer name = {0};

	put_lasting_name(&name, hot);
	uint32_t number = names_add(&diff->names, buffer_span(&name));

	if (number == diff->movements.count)
		*ARRAY_PUSH(diff->movements) =
			(struct movement){.name = names_string(&diff->names, number)};
	buffer_release(&name);
	return number;
}

static void add_function(struct diff *diff, enum side side, const struct hot_function *hot,
			 bool has_name, bool by_name)
{
	uint32_t number = diff_name_number(diff, hot);
	struct movement *movement = &diff->movements.items[number];
	double share = percent(hot->weight, diff->weights[side]);

	movement->weights[side] += hot->weight;
	movement->shares[side] += share;
	movement->named_shares[side] += has_name ? share : 0;
	movement->shares_by_name[side] += has_name && by_name ? share : 0;
}

/* Returns the share that has no name. An offset serves as one only if the image has a twin. */
static double add_functions(struct diff *diff, enum side side, const struct image *image,
			    bool has_twin, bool by_name)
{
	hot_function_list functions = {0};
	double nameless = 0;

	image_add_hot_functions(image, &functions);
	ARRAY_EACH(hot, functions) {
		bool has_name =
			function_has_name(hot->function) || (has_twin && image_has_names(image));

		add_function(diff, side, hot, has_name, by_name);
		nameless += has_name ? 0 : percent(hot->weight, diff->weights[side]);
	}
	ARRAY_RELEASE(functions);
	return nameless;
}

/* Taking nameless code for the same code would pass a stale profile, so it counts as changed. */
static void complain_of_no_names(const struct image *image, enum side side, double share)
{
	const char *label = image->label.text, *which = side_names[side];
	const char *why = image->has_file ? "it has no symbols" : image->why_no_file;

	if (share > 50)
		die("cannot match the functions of %s in the %s profile: %s; use %s", label, which,
		    why, image->has_file ? "--debug-binary" : "-b");
	if (share >= 1)
		warning("counting code of %s, %.1f%% of the %s profile, as changed: %s", label,
			share, which, why);
}

static void add_side(struct diff *diff, const struct view views[SIDES], enum side side,
		     enum diff_by matching)
{
	const struct view *view = &views[side], *other = &views[!side];

	ARRAY_EACH(each, view->images) {
		const struct image *image = *each, *twin = diff_twin_of(image, view, other);
		bool by_address = twin && view->measure == other->measure &&
				  (matching != DIFF_BY_FUNCTION || !image_has_names(image));
		bool by_name = !by_address && matching != DIFF_BY_ADDRESS;
		double nameless = add_functions(diff, side, image, twin, by_name);

		if (by_name)
			complain_of_no_names(image, side, nameless);
		diff->by_address |= by_address;
		if (by_address && side == SIDE_OLD) {
			double overlap = overlap_of_ranges(image, twin, views);

			diff->overlap += overlap;
			diff->overlap_by_function += image_has_names(image) ? 0 : overlap;
		}
	}
	if (view->unknown_weight > 0)
		add_function(diff, side, &(struct hot_function){.weight = view->unknown_weight},
			     true, true);
}

static int larger_change_first(const void *left, const void *right)
{
	double a = fabs(movement_change(left)), b = fabs(movement_change(right));

	return fabs(a - b) > 1e-9 ? COMPARE(b, a)
				  : strcmp(((const struct movement *)left)->name,
					   ((const struct movement *)right)->name);
}

/* Ranges and plain samples have no addresses in common. */
static void check_measures(const struct view views[SIDES], enum diff_by matching)
{
	const char *old = measure_names[views[SIDE_OLD].measure];
	const char *new = measure_names[views[SIDE_NEW].measure];

	if (views[SIDE_OLD].measure == views[SIDE_NEW].measure)
		return;
	if (matching == DIFF_BY_ADDRESS)
		die("%s and %s cannot be compared by address", old, new);
	warning("comparing %s with %s", old, new);
}

/* Without the fold's tally, take the fewest samples that could have given these counts. */
static double samples_of(const struct view *view, bool *is_tallied)
{
	bool from_stacks = view->measure == MEASURE_BYTES || view->measure == MEASURE_BRANCHES;
	uint64_t used = profile_fold_tally(&view->profile, view->measured, "used");
	double counts = view->unknown_weight;

	ARRAY_EACH(image, view->images)
		ARRAY_EACH(range, (*image)->ranges)
			counts += (double)range->count;
	*is_tallied &= used > 0;
	return used ? fmin((double)used, counts) : ceil(counts / (from_stacks ? USUAL_DEPTH : 1));
}

static double to_two_decimals(double share)
{
	return round(100 * share) / 100;
}

static void compare(struct diff *diff, const struct view views[SIDES], enum diff_by matching)
{
	add_side(diff, views, SIDE_OLD, matching);
	add_side(diff, views, SIDE_NEW, matching);
	ARRAY_EACH(function, diff->movements) {
		double shared = lesser_share(function->shares_by_name);

		diff->overlap += shared;
		diff->by_function |= shared > 0;
		diff->overlap_by_function += lesser_share(function->named_shares);
	}
	diff->overlap = to_two_decimals(diff->overlap);
	diff->overlap_by_function = to_two_decimals(diff->overlap_by_function);
}

static void compare_stacks(struct diff *diff, const struct view views[SIDES])
{
	size_t sampled = diff->movements.count;
	double overlap = diff_stacks(diff, views);

	diff->movements.count = sampled; /* without the functions that only call others */
	if (diff->by_stack)
		diff->overlap = to_two_decimals(overlap);
	ARRAY_SORT(diff->inclusive, larger_change_first);
}

void diff_init(struct diff *diff, const struct view views[SIDES], enum diff_by matching)
{
	timing_phase("compare");
	*diff = (struct diff){.has_tallies = true};
	for (enum side side = SIDE_OLD; side < SIDES; side++) {
		if (views[side].weight <= 0)
			die("nothing ran in the %s profile", side_names[side]);
		diff->measures[side] = views[side].measure;
		diff->weights[side] = views[side].weight;
		diff->samples[side] = samples_of(&views[side], &diff->has_tallies);
	}
	bool has_stacks = views[SIDE_OLD].measured == RECORD_STACK &&
			  views[SIDE_NEW].measured == RECORD_STACK;

	if (matching == DIFF_BY_STACK && !has_stacks)
		die("--by stack needs two profiles of call stacks; fold with pa-stack, or give --records stack");
	diff->by_stack = has_stacks && (matching == DIFF_BY_AUTO || matching == DIFF_BY_STACK);
	matching = diff->by_stack ? DIFF_BY_FUNCTION : matching;
	check_measures(views, matching);
	compare(diff, views, matching);
	if (matching == DIFF_BY_ADDRESS && !diff->by_address)
		die("the profiles are of different builds, which cannot be compared by address");
	if (has_stacks)
		compare_stacks(diff, views);
	ARRAY_SORT(diff->movements, larger_change_first);
}

/* The test for two proportions, with each sample as one draw. */
bool movement_is_noise(const struct movement *movement, const struct diff *diff)
{
	double old = diff->samples[SIDE_OLD], new = diff->samples[SIDE_NEW];
	double pooled =
		(movement->shares[SIDE_OLD] * old + movement->shares[SIDE_NEW] * new) / (old + new);
	double variance = fabs(pooled * (100 - pooled)) * (1 / old + 1 / new);

	return fabs(movement_change(movement)) <= NOISE_DEVIATIONS * sqrt(variance);
}
