#include "sampleprof/calls.h"

#include "profile/record.h"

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

static struct function_samples *descend(struct sample_tree *tree, const call_list *calls,
					const struct source_function *function)
{
	struct function_samples *node = &tree->root;
	uint64_t site = 0;

	ARRAY_EACH(call, *calls) {
		node = samples_child(tree, node, site, call->function);
		site = call->location;
	}
	node = samples_child(tree, node, site, function);
	node->counted = true;
	return node;
}

void context_finder_restart(struct context_finder *finder)
{
	finder->callers.count = finder->nodes.count = 0;
	map_release(&finder->found);
}

struct function_samples *context_finder_node(struct context_finder *finder,
					     const struct inline_instance *instance)
{
	uint64_t *number = map_insert(&finder->found, instance->number);

	if (*number)
		return finder->nodes.items[*number - 1];
	finder->whole.count = 0;
	ARRAY_APPEND(finder->whole, finder->callers);
	calls_add_inliners(&finder->whole, instance);
	calls_shorten(&finder->whole, finder->max_depth);

	struct function_samples *node = descend(finder->tree, &finder->whole, instance->function);

	if (instance->caller)
		node->attributes |= ATTRIBUTE_WAS_INLINED;
	*ARRAY_PUSH(finder->nodes) = node;
	*number = finder->nodes.count;
	return node;
}

void context_finder_release(struct context_finder *finder)
{
	ARRAY_RELEASE(finder->callers);
	ARRAY_RELEASE(finder->whole);
	ARRAY_RELEASE(finder->nodes);
	map_release(&finder->found);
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
