/* Two profiles of call stacks, compared by the names along each stack. */
#include "view/diff/diff.h"

#include "base/cursor.h"
#include "view/call_paths.h"
#include "view/naming.h"

struct stack_shares {
	double of[SIDES];
};

struct stack_comparison {
	struct diff *diff;
	struct names stacks; /* each is the numbers of its names */
	ARRAY(struct stack_shares) shares;
	const struct call_path **last_paths; /* by the number of a name */
	ARRAY(uint32_t) key;
};

/* What a frame is known by. */
struct site_name {
	uint32_t number;
	bool is_comparable; /* in another build, an offset is no name */
};

static struct site_name *name_sites(struct diff *diff, const struct view views[SIDES],
				    enum side side, const frame_list *sites)
{
	struct site_name *names = xcalloc(sites->count, sizeof(*names));
	const struct image *last = NULL;
	bool has_twin = true;

	for (size_t i = 0; i < sites->count; i++) {
		struct hot_function hot = view_function_at(&views[side], sites->items[i]);

		names[i].number = diff_name_number(diff, &hot);
		if (hot.image && !function_has_name(hot.function) && hot.image != last)
			has_twin = diff_twin_of(last = hot.image, &views[side], &views[!side]);
		names[i].is_comparable = !hot.image || function_has_name(hot.function) || has_twin;
	}
	return names;
}

static void count_inclusive(struct stack_comparison *comparison, enum side side, uint32_t name,
			    const struct call_path *path)
{
	struct diff *diff = comparison->diff;

	if (comparison->last_paths[name] == path)
		return;
	comparison->last_paths[name] = path;
	diff->inclusive.items[name].weights[side] += (double)path->count;
	diff->inclusive.items[name].shares[side] +=
		percent((double)path->count, diff->weights[side]);
}

static void count_stack(struct stack_comparison *comparison, enum side side,
			const struct call_path *path)
{
	uint32_t number = names_add(&comparison->stacks, ARRAY_BYTES(comparison->key));

	if (number == comparison->shares.count)
		*ARRAY_PUSH(comparison->shares) = (struct stack_shares){0};
	comparison->shares.items[number].of[side] +=
		percent((double)path->count, comparison->diff->weights[side]);
}

static void add_side(struct stack_comparison *comparison, const struct view views[SIDES],
		     enum side side)
{
	struct diff *diff = comparison->diff;
	struct call_paths paths = {0};

	call_paths_add_stacks(&paths, &views[side]);
	struct site_name *names = name_sites(diff, views, side, &paths.sites);

	for (size_t i = diff->inclusive.count; i < diff->movements.count; i++)
		*ARRAY_PUSH(diff->inclusive) =
			(struct movement){.name = diff->movements.items[i].name};
	comparison->last_paths = xcalloc(diff->inclusive.count, sizeof(struct call_path *));
	ARRAY_EACH(path, paths.list) {
		const uint32_t *sites = call_path_sites(&paths, path);
		bool is_comparable = true;

		comparison->key.count = 0;
		for (size_t i = 0; i < path->depth; i++) {
			count_inclusive(comparison, side, names[sites[i]].number, path);
			*ARRAY_PUSH(comparison->key) = names[sites[i]].number;
			is_comparable &= names[sites[i]].is_comparable;
		}
		if (is_comparable)
			count_stack(comparison, side, path);
	}
	free(comparison->last_paths);
	free(names);
	call_paths_release(&paths);
}

double diff_stacks(struct diff *diff, const struct view views[SIDES])
{
	struct stack_comparison comparison = {.diff = diff};
	double overlap = 0;

	add_side(&comparison, views, SIDE_OLD);
	add_side(&comparison, views, SIDE_NEW);
	ARRAY_EACH(shares, comparison.shares)
		overlap += lesser_share(shares->of);
	names_release(&comparison.stacks);
	ARRAY_RELEASE(comparison.shares);
	ARRAY_RELEASE(comparison.key);
	return overlap;
}
