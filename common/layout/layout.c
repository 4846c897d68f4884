#include "layout/layout.h"

#include "base/cursor.h"
#include "base/parallel.h"
#include "base/timing.h"
#include "binary/linker_names.h"
#include "layout/ext_tsp.h"
#include "layout/namesakes.h"
#include "resolve/fit.h"

enum {
	STRAY_JUMPS_TOLERATED = 30 /* percent, as in Propeller's converter */
};

/* clang 17 writes the same map as clang 18, but reads its clusters in the old syntax. */
static bool is_from_clang_17(const struct elf_file *file)
{
	const struct elf_section *comment = elf_section_of_either(file, ".comment");

	return comment && comment->bytes &&
	       span_find(cursor_of(comment->bytes, comment->size).rest, "clang version 17.");
}

void layout_study(struct layout *layout, struct binary *binary)
{
	const struct elf_file *file = &binary->file;

	layout->binary = binary;
	if (!elf_has_symbols(file))
		die("%s is stripped; name its symbols with --debug-binary",
		    printable(elf_file_unstripped(file)->path));
	timing_phase("symbols");
	binary_functions(binary);
	if (layout->settings.product != LAYOUT_BLOCKS)
		return;
	if (binary_is_rewritten(binary))
		die("%s was rewritten by BOLT, so its blocks are no longer where clang put them; record the original",
		    printable(file->path));
	arch_require(file);
	timing_phase("block map");
	block_map_read(&layout->map, file);
	layout->can_name_units = layout->map.version >= BLOCK_MAP_WITH_IDS;
	layout->has_old_syntax = !layout->can_name_units || is_from_clang_17(file);
}

static bool has_run(const struct layout *layout, const struct mapped_function *mapped)
{
	for (uint32_t i = mapped->first; i < mapped->first + mapped->count; i++)
		if (layout->counts.of_block[i])
			return true;
	return false;
}

/* Code in a section of its own, such as the kernel's .init.text, has to stay there. */
static bool can_move(const struct layout *layout, const struct function *function)
{
	const struct elf_section *section =
		elf_section_holding(&layout->binary->file, function->vaddr);
	bool is_typed =
		function->symbol != SYMBOL_NONE &&
		binary_symbols(layout->binary)->list.items[function->symbol].type == STT_FUNC;

	return function_can_be_named(function) && is_typed && section &&
	       span_starts(span_of(section->name), ".text");
}

static void list_clusters(struct layout *layout)
{
	const struct functions *functions = binary_functions(layout->binary);

	ARRAY_EACH(mapped, layout->map.functions) {
		const struct function *function = ARRAY_FIND(functions->list, vaddr, mapped->vaddr);

		if (function && has_run(layout, mapped) && can_move(layout, function))
			*ARRAY_PUSH(layout->clusters) =
				(struct block_cluster){.function = function, .mapped = mapped};
	}
}

/* Returns each block's number in the graph. clang keeps all landing pads in one section. */
static uint32_t *choose_blocks(struct layout_graph *graph, struct block_cluster *cluster,
			       const struct layout *layout)
{
	const struct mapped_function *mapped = cluster->mapped;
	const struct mapped_block *blocks = &layout->map.blocks.items[mapped->first];
	const uint64_t *counts = &layout->counts.of_block[mapped->first];
	uint32_t *numbers = xcalloc(mapped->count, sizeof(*numbers));
	unsigned kept_flags = 0;

	for (uint32_t i = 0; i < mapped->count; i++)
		kept_flags |= counts[i] ? blocks[i].flags & BLOCK_IS_LANDING_PAD : 0;
	for (uint32_t i = 0; i < mapped->count; i++) {
		if (i && !counts[i] && !(blocks[i].flags & kept_flags))
			continue;
		numbers[i] = (uint32_t)graph->blocks.count;
		*ARRAY_PUSH(graph->blocks) =
			(struct layout_block){.size = blocks[i].size, .count = counts[i]};
		*ARRAY_PUSH(cluster->ids) = blocks[i].id;
		cluster->size += blocks[i].size;
	}
	return numbers;
}

static void order_blocks(void *context, size_t index, unsigned thread)
{
	const struct layout *layout = context;
	struct block_cluster *cluster = &layout->clusters.items[index];
	uint32_t first = cluster->mapped->first;
	struct layout_graph graph = {0};
	uint32_t *numbers = choose_blocks(&graph, cluster, layout);
	uint32_t *order = xcalloc(graph.blocks.count, sizeof(*order));

	(void)thread;
	ARRAY_EACH_WITHIN(edge, layout->counts.edges, from, first, cluster->mapped->count)
		pairs_add(&graph.edges, numbers[edge->from - first], numbers[edge->to - first],
			  edge->count);
	ext_tsp_order(&graph, order);
	for (size_t i = 0; i < graph.blocks.count; i++)
		order[i] = cluster->ids.items[order[i]];
	memcpy(cluster->ids.items, order, graph.blocks.count * sizeof(*order));
	free(order);
	free(numbers);
	ARRAY_RELEASE(graph.blocks);
	ARRAY_RELEASE(graph.edges);
}

static void build_clusters(struct layout *layout, const trace_list *traces)
{
	const struct functions *functions = binary_functions(layout->binary);
	const char *path = layout->binary->file.path;

	timing_phase("blocks");
	block_counts_init(&layout->counts, &layout->map, traces);
	if (fit_percent(&layout->counts.jumps) > STRAY_JUMPS_TOLERATED)
		die("%.1f%% of the jumps in %s end inside a block, so its basic-block address map is not of this code",
		    fit_percent(&layout->counts.jumps), printable(path));
	list_clusters(layout);
	namesakes_tell_apart(layout);
	if (!layout->clusters.count)
		die("nothing to write: no function that ran is in the basic-block address map of %s",
		    printable(path));
	parallel_for(layout->clusters.count, order_blocks, layout);
	ARRAY_EACH(cluster, layout->clusters)
		layout->graph.functions[function_index(functions, cluster->function)].size =
			cluster->size;
}

static enum record_type choose_records(const struct resolved_profile *resolved, unsigned usable,
				       enum record_type wanted)
{
	unsigned present = resolved_types(resolved) & usable;
	enum record_type chosen = records_choose(present, wanted);
	const char *path = printable(resolved->binary->file.path);

	if (chosen != RECORD_ANY)
		return chosen;
	if (wanted != RECORD_ANY)
		die("the profile has no %s records in %s", record_type_names[wanted], path);
	if (!(present & RECORDS_OF(RECORD_LOAD)))
		die("the profile has no branches in %s; record with 'perf record -j any,u' or pa-record",
		    path);
	return RECORD_LOAD;
}

void layout_build(struct layout *layout, const struct resolved_profile *resolved, unsigned usable,
		  enum record_type wanted)
{
	const struct function *functions = binary_functions(layout->binary)->list.items;
	enum record_type type = choose_records(resolved, usable, wanted);

	function_graph_init(&layout->graph, resolved, type);
	if (layout->settings.product == LAYOUT_BLOCKS)
		build_clusters(layout, &resolved->traces[type]);
	timing_phase("functions");
	function_graph_order(&layout->graph, &layout->order);
	if (!ARRAY_KEEP(index, layout->order, function_can_be_named(&functions[*index])))
		die("nothing to write: the profile has no usable samples in the functions of %s",
		    printable(layout->binary->file.path));
}

void layout_release(struct layout *layout)
{
	ARRAY_EACH(cluster, layout->clusters)
		ARRAY_RELEASE(cluster->ids);
	ARRAY_RELEASE(layout->clusters);
	ARRAY_RELEASE(layout->order);
	function_graph_release(&layout->graph);
	block_counts_release(&layout->counts);
	block_map_release(&layout->map);
	*layout = (struct layout){.settings = layout->settings};
}
