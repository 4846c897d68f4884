#include "sampleprof/sizes.h"

#include "sampleprof/discriminator.h"

static void add_size(struct sample_tree *sizes, const struct inline_instance *instance,
		     bool sites_name_probes, uint64_t size)
{
	struct function_samples *node = samples_child(sizes, &sizes->root, 0, instance->function);

	for (; instance->caller; instance = instance->caller) {
		uint32_t probe = discriminator_probe(location_discriminator(instance->raw_site));

		node = samples_child(sizes, node,
				     sites_name_probes ? location_make(probe, 0)
						       : instance->raw_site,
				     instance->caller->function);
	}
	node->counted = true;
	node->total += size;
}

void sizes_measure(struct sample_tree *sizes, const struct program *program,
		   const struct source_map *source, const struct probe_index *probes)
{
	uint64_t *bytes = xcalloc(source->instances.count, sizeof(*bytes));

	ARRAY_EACH(part, program->parts) {
		size_t end = part->function->touched ? source_map_index(source, part->end) : 0;

		for (size_t i = source_map_index(source, part->start); i < end; i++)
			if (source->steps.items[i].instance)
				bytes[source->steps.items[i].instance->number] +=
					source->steps.items[i].length;
	}
	for (size_t i = 0; i < source->instances.count; i++)
		if (bytes[i])
			add_size(sizes, &source->instances.items[i],
				 program->dialect == DIALECT_PROBES, bytes[i]);
	free(bytes);
	/* Probes outlive the code that was optimised away, so they show what costs nothing. */
	ARRAY_EACH(instance, probes->instances)
		if (probes->table.bodies.items[instance->number].probe_count)
			add_size(sizes, instance, false, 0);
	sample_tree_sort(sizes);
}

uint64_t sizes_of_context(const struct sample_tree *sizes, const struct function_samples *context)
{
	const struct function_samples *node = &sizes->root, *best = NULL;

	for (uint64_t site = 0; context->parent; site = context->site, context = context->parent) {
		const struct function_samples *closer =
			samples_find_child(node, site, context->function);

		if (!closer)
			break;
		node = closer;
		if (node->counted)
			best = node;
	}
	/* Every instance was inlined through other calls: any one will do. */
	while (!best && node->children.count) {
		node = node->children.items[0].node;
		if (node->counted)
			best = node;
	}
	return best ? best->total : 0;
}
