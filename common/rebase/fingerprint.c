#include "rebase/fingerprint.h"

static const uint8_t weights[FEATURE_KINDS] = {
	[FEATURE_OPCODE] = 1,
	[FEATURE_CONSTANT] = 2,
	[FEATURE_REFERENCE] = 4,
	[FEATURE_SEQUENCE] = 2,
};

void fingerprint_take(feature_list *print, const struct xrefs *xrefs, size_t function)
{
	struct flow_graph graph = {0};

	flow_graph_build(&graph, xrefs, function);
	print->count = 0;
	for (uint32_t node = 0; node < graph.nodes.count; node++)
		features_add(print, &graph, node, 0);
	ARRAY_EACH(feature, *print)
		feature->item = weights[feature_kind(feature->key)];
	ARRAY_KEEP(feature, *print, feature->item);
	sort_keys(print->items, print->count);
	flow_graph_release(&graph);
}

double fingerprint_likeness(const feature_list *one, const feature_list *other)
{
	uint64_t total = 0, common = 0;
	size_t next = 0;

	ARRAY_EACH(feature, *other)
		total += feature->item;
	ARRAY_EACH(feature, *one) {
		total += feature->item;
		while (next < other->count && other->items[next].key < feature->key)
			next++;
		if (next < other->count && other->items[next].key == feature->key)
			common += other->items[next++].item;
	}
	return total ? 2 * (double)common / (double)total : 0;
}

size_t fingerprint_sketch(const feature_list *print, uint64_t sketch[SKETCH_SIZE])
{
	size_t count = 0;

	ARRAY_EACH(feature, *print)
		if (count < SKETCH_SIZE && feature_kind(feature->key) >= FEATURE_REFERENCE &&
		    (!count || sketch[count - 1] != feature->key))
			sketch[count++] = feature->key;
	return count;
}
