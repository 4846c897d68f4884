/* A basic-block address map, with branches all over it, down to the order of each function. */
#include "fuzz.h"
#include "layout/block_counts.h"
#include "layout/ext_tsp.h"

struct trial {
	struct elf_file file;
	struct block_map map;
	struct block_counts counts;
	trace_list traces;
};

static void order_function(const struct trial *trial, const struct mapped_function *function)
{
	uint32_t *order = xcalloc(function->count, sizeof(*order));
	struct layout_graph graph = {0};

	for (uint32_t i = function->first; i < function->first + function->count; i++)
		*ARRAY_PUSH(graph.blocks) = (struct layout_block){trial->map.blocks.items[i].size,
								  trial->counts.of_block[i]};
	ARRAY_EACH(edge, trial->counts.edges)
		if (edge->from - function->first < function->count)
			pairs_add(&graph.edges, edge->from - function->first,
				  edge->to - function->first, edge->count);
	ext_tsp_order(&graph, order);
	if (order[0])
		abort();
	free(order);
	ARRAY_RELEASE(graph.blocks);
	ARRAY_RELEASE(graph.edges);
}

static void lay_out(void *context)
{
	struct trial *trial = context;

	block_map_read(&trial->map, &trial->file);
	const struct mapped_block *blocks = trial->map.blocks.items;

	for (size_t i = 0, count = trial->map.blocks.count; i < 2 * count; i++) {
		const struct mapped_block *target = &blocks[(i + blocks[i % count].id) % count];

		*ARRAY_PUSH(trial->traces) =
			(struct trace){.from = blocks[i % count].vaddr,
				       .to = target->vaddr,
				       .end = target->vaddr + i % 40,
				       .count = 1 + i % 7,
				       .flow = i % 5 ? FLOW_JUMP : FLOW_RETURN};
	}
	block_counts_init(&trial->counts, &trial->map, &trial->traces);
	ARRAY_EACH(function, trial->map.functions)
		order_function(trial, function);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static char name[] = "fuzz";
	struct elf_section section = {
		.type = size % 8 ? 0x6fff4c0a : 0x6fff4c08, .bytes = data, .size = size};
	struct trial trial = {.file = {.path = name,
				       .image = span_of(ELFMAG "\2"),
				       .sections = {.items = &section, .count = 1}}};
	struct failure failure;

	fuzz_quietly();
	attempt(lay_out, &trial, &failure);
	block_counts_release(&trial.counts);
	block_map_release(&trial.map);
	ARRAY_RELEASE(trial.traces);
	return 0;
}
