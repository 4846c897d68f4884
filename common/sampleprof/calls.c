#include "sampleprof/calls.h"

#include "profile/record.h"

void calls_append(call_list *calls, const call_list *more)
{
	if (!more->count)
		return;
	ARRAY_RESERVE(*calls, more->count);
	memcpy(calls->items + calls->count, more->items, more->count * sizeof(*more->items));
	calls->count += more->count;
}

void calls_add_inliners(call_list *calls, const struct inline_instance *instance)
{
	if (!instance->caller)
		return;
	if (instance->site_is_lost) {
		calls->count = 0;
		return;
	}
	calls_add_inliners(calls, instance->caller);
	*ARRAY_PUSH(*calls) = (struct call){instance->caller->function, instance->site};
}

static bool same_call(struct call a, struct call b)
{
	return a.function == b.function && a.location == b.location;
}

/* A second round covers some multiple of its period, so only those places need a look. */
static bool may_repeat(const call_list *calls, size_t period)
{
	for (size_t i = period; i < calls->count; i += period)
		if (same_call(calls->items[i], calls->items[i - period]))
			return true;
	return false;
}

static void drop_repeats(call_list *calls, size_t period)
{
	size_t kept = period, matched = 0;

	for (size_t i = period; i < calls->count; i++) {
		matched = same_call(calls->items[i], calls->items[kept - period]) ? matched + 1 : 0;
		calls->items[kept++] = calls->items[i];
		if (matched == period) {
			kept -= period;
			matched = 0;
		}
	}
	calls->count = kept;
}

void calls_shorten(call_list *calls, uint64_t max_depth)
{
	for (size_t period = 1; 2 * period <= calls->count; period++)
		if (may_repeat(calls, period))
			drop_repeats(calls, period);
	if (calls->count > max_depth) {
		memmove(calls->items, calls->items + calls->count - max_depth,
			max_depth * sizeof(*calls->items));
		calls->count = max_depth;
	}
}

void calls_of_context(call_list *whole, const call_list *callers,
		      const struct inline_instance *instance, uint64_t max_depth)
{
	whole->count = 0;
	calls_append(whole, callers);
	calls_add_inliners(whole, instance);
	calls_shorten(whole, max_depth);
}

/* Successive contexts share most of their calls, so the last path saves most of the searching. */
struct function_samples *context_finder_descend(struct context_finder *finder,
						const struct call *calls, size_t count,
						const struct inline_instance *instance)
{
	struct function_samples *node = &finder->tree->root;

	for (size_t depth = 0; depth <= count; depth++) {
		const struct source_function *function =
			depth < count ? calls[depth].function : instance->function;
		uint64_t site = depth ? calls[depth - 1].location : 0;
		struct function_samples *known =
			depth < finder->path.count ? finder->path.items[depth] : NULL;

		if (known && known->function == function && known->site == site) {
			node = known;
			continue;
		}
		node = samples_child(finder->tree, node, site, function);
		finder->path.count = depth;
		*ARRAY_PUSH(finder->path) = node;
	}
	node->counted = true;
	if (instance->caller)
		node->attributes |= ATTRIBUTE_WAS_INLINED;
	return node;
}

void context_finder_restart(struct context_finder *finder)
{
	ARRAY_EACH(number, finder->found)
		finder->nodes.items[*number] = NULL;
	finder->callers.count = finder->found.count = 0;
}

struct function_samples *context_finder_node(struct context_finder *finder,
					     const struct inline_instance *instance)
{
	while (finder->nodes.count <= instance->number)
		*ARRAY_PUSH(finder->nodes) = NULL;

	struct function_samples **node = &finder->nodes.items[instance->number];

	if (*node)
		return *node;
	calls_of_context(&finder->whole, &finder->callers, instance, finder->max_depth);
	*node = context_finder_descend(finder, finder->whole.items, finder->whole.count, instance);
	*ARRAY_PUSH(finder->found) = instance->number;
	return *node;
}

void context_finder_release(struct context_finder *finder)
{
	ARRAY_RELEASE(finder->callers);
	ARRAY_RELEASE(finder->whole);
	ARRAY_RELEASE(finder->nodes);
	ARRAY_RELEASE(finder->path);
	ARRAY_RELEASE(finder->found);
}

struct function_samples *nested_node(struct sample_tree *tree,
				     const struct inline_instance *instance, uint64_t count)
{
	bool is_top = !instance->caller || instance->site_is_lost;
	struct function_samples *parent =
		is_top ? &tree->root : nested_node(tree, instance->caller, count);
	struct function_samples *node =
		samples_child(tree, parent, instance->site, instance->function);

	node->counted = true;
	node->total = count_add(node->total, count);
	return node;
}
