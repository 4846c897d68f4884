#include "compiler/sizes.h"

static void add_size(struct sample_tree *sizes, const struct copy *copy, bool sites_name_probes,
		     uint64_t size)
{
	struct samples *node = samples_child(sizes, &sizes->root, 0, copy->routine);

	for (; copy->caller; copy = copy->caller) {
		uint32_t probe = discriminator_probe(location_discriminator(copy->raw_site));

		node = samples_child(sizes, node,
				     sites_name_probes ? location_make(probe, 0) : copy->raw_site,
				     copy->caller->routine);
	}
	node->counted = true;
	node->total += size;
}

void sizes_measure(struct sample_tree *sizes, const struct program *program,
		   const struct source_map *source, const struct probe_index *probes)
{
	uint64_t *bytes = xcalloc(source->copies.count, sizeof(*bytes));

	ARRAY_EACH(part, program->parts) {
		size_t end = part->routine->touched ? source_map_index(source, part->end) : 0;

		for (size_t i = source_map_index(source, part->start); i < end; i++)
			if (source->steps.items[i].copy)
				bytes[source->steps.items[i].copy->number] +=
					source->steps.items[i].length;
	}
	for (size_t i = 0; i < source->copies.count; i++)
		if (bytes[i])
			add_size(sizes, source->copies.items[i], program->dialect == DIALECT_PROBES,
				 bytes[i]);
	free(bytes);
	/* Probes outlive the code that was optimised away, so they show what costs nothing. */
	ARRAY_EACH(copy, probes->copies)
		if (probes->table.bodies.items[copy->number].probe_count)
			add_size(sizes, copy, false, 0);
}

uint64_t sizes_of_context(const struct sample_tree *sizes, const struct samples *context)
{
	const struct samples *node = &sizes->root, *best = NULL;

	for (uint64_t site = 0; context->parent; site = context->site, context = context->parent) {
		const struct samples *closer = samples_find_child(node, site, context->routine);

		if (!closer)
			break;
		node = closer;
		if (node->counted)
			best = node;
	}
	/* Every copy was inlined through other calls: any one will do. */
	while (!best && node->children.count) {
		node = node->children.items[0].node;
		if (node->counted)
			best = node;
	}
	return best ? best->total : 0;
}
