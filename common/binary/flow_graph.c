#include "binary/flow_graph.h"

#include "base/search.h"
#include "binary/jump_table.h"

enum {
	GUESSED_EDGES_LIMIT = 1 << 17 /* of the indirect jumps whose tables are not known */
};

struct indirect_jump {
	uint64_t step;
	size_t first, end; /* in the builder's `cases` */
	bool may_lead_anywhere;
};

struct builder {
	struct flow_graph *graph;
	struct disassembly disassembly;
	ARRAY(struct operation) operations;
	address_list cases; /* of all indirect jumps */
	ARRAY(struct indirect_jump) jumps;
	address_list labels; /* the places that something other than a branch points at */
	size_t guessed;
	uint32_t *last_source; /* by node: 1 + the last node that got a case edge to it */
};

const struct step *flow_graph_step_at(const struct flow_graph *graph, uint64_t vaddr)
{
	return ARRAY_FIND(graph->steps, vaddr, vaddr);
}

/* Returns whether the jump may stay in the function even if no table was found. */
static bool read_cases(struct builder *builder, size_t index)
{
	const struct xrefs *xrefs = builder->graph->xrefs;
	const struct disassembly *disassembly = &builder->disassembly;
	const struct instruction *all = disassembly->instructions.items, *jump = all + index,
				 *first = jump;
	uint64_t target;

	if (xrefs->arch->find_cases) {
		xrefs->arch->find_cases(&builder->cases, disassembly, builder->operations.items,
					index, xrefs->functions->file);
		return true;
	}
	uint64_t vaddr = xrefs->arch->jump_source(disassembly, all, jump).table;
	const struct jump_table *table = ARRAY_FIND(xrefs->tables, vaddr, vaddr);

	for (size_t i = 0; table && (target = jump_table_entry(xrefs, table, i)); i++)
		*ARRAY_PUSH(builder->cases) = target;
	while (first > all && !flow_ends_block(first[-1].flow))
		first--;
	return !jump->target && !xrefs->arch->is_tail_call(disassembly, first, jump);
}

static void add_part(struct builder *builder, const struct function *part)
{
	struct flow_graph *graph = builder->graph;
	const struct xrefs *xrefs = graph->xrefs;
	struct disassembly *disassembly = &builder->disassembly;

	disassembly_decode(disassembly, xrefs->functions, part);
	ARRAY_RESERVE(builder->operations, disassembly->instructions.count);
	xrefs->arch->describe(builder->operations.items, disassembly, xrefs->functions->file);
	for (size_t i = 0; i < disassembly->instructions.count; i++) {
		const struct instruction *instruction = &disassembly->instructions.items[i];
		struct indirect_jump jump = {.step = graph->steps.count,
					     .first = builder->cases.count};

		*ARRAY_PUSH(graph->steps) = (struct step){
			.vaddr = part->vaddr + instruction->offset,
			.target = flow_is_direct(instruction->flow) ? instruction->target : 0,
			.operation = builder->operations.items[i],
			.length = instruction->length,
			.flow = instruction->flow,
		};
		if (instruction->flow != FLOW_INDIRECT_JUMP || function_is_plt(part))
			continue;
		jump.may_lead_anywhere = read_cases(builder, i);
		jump.end = builder->cases.count;
		*ARRAY_PUSH(builder->jumps) = jump;
	}
	ARRAY_EACH_WITHIN(mark, xrefs->marks, key, part->vaddr, part->size)
		*ARRAY_PUSH(builder->labels) = mark->key;
}

/* A table that no jump is seen to use may be used by any. */
static void add_tables_to_labels(struct builder *builder, uint64_t group)
{
	const struct xrefs *xrefs = builder->graph->xrefs;
	uint64_t target;

	ARRAY_EACH_EQUAL(member, xrefs->tables_by_group, key, group) {
		const struct jump_table *table = &xrefs->tables.items[member->item];

		for (size_t entry = 0; (target = jump_table_entry(xrefs, table, entry)); entry++)
			*ARRAY_PUSH(builder->labels) = target;
	}
}

/* Until the nodes are cut, a step's `node` says only whether it starts one. */
static void start_node_at(struct flow_graph *graph, uint64_t vaddr)
{
	struct step *step = ARRAY_FIND(graph->steps, vaddr, vaddr);

	if (step)
		step->node = true;
}

static bool is_followed(const struct flow_graph *graph, const struct step *step)
{
	return step + 1 < graph->steps.items + graph->steps.count &&
	       step[1].vaddr == step->vaddr + step->length;
}

static void cut_nodes(struct builder *builder)
{
	struct flow_graph *graph = builder->graph;
	bool has_ended = true;

	ARRAY_EACH(part, graph->parts)
		start_node_at(graph, (*part)->vaddr);
	ARRAY_EACH(target, builder->cases)
		start_node_at(graph, *target);
	ARRAY_EACH(label, builder->labels)
		start_node_at(graph, *label);
	ARRAY_EACH(step, graph->steps)
		if (step_has_jump_target(step))
			start_node_at(graph, step->target);
	for (uint32_t i = 0; i < graph->steps.count; i++) {
		struct step *step = &graph->steps.items[i];

		if (has_ended || step->node)
			*ARRAY_PUSH(graph->nodes) = (struct graph_node){.first = i};
		step->node = (uint32_t)graph->nodes.count - 1;
		graph->nodes.items[step->node].last = i;
		has_ended = flow_is_call(step->flow) || flow_ends_block(step->flow) ||
			    !is_followed(graph, step);
	}
}

static uint32_t node_at(const struct flow_graph *graph, uint64_t vaddr)
{
	const struct step *step = flow_graph_step_at(graph, vaddr);

	return step ? step->node : GRAPH_NONE;
}

static void add_cases(struct builder *builder, uint32_t from, const uint64_t *targets, size_t count)
{
	for (uint32_t number = 0; number < count; number++) {
		uint32_t to = node_at(builder->graph, targets[number]);

		if (to == GRAPH_NONE || builder->last_source[to] == from + 1)
			continue;
		builder->last_source[to] = from + 1;
		*ARRAY_PUSH(builder->graph->edges) = (struct graph_edge){
			.from = from, .to = to, .number = number, .kind = EDGE_CASE};
	}
}

static void add_indirect_edges(struct builder *builder, uint32_t node)
{
	uint64_t last = builder->graph->nodes.items[node].last;
	const struct indirect_jump *jump = ARRAY_FIND(builder->jumps, step, last);

	if (!jump)
		return;
	if (jump->first < jump->end)
		add_cases(builder, node, builder->cases.items + jump->first,
			  jump->end - jump->first);
	else if (jump->may_lead_anywhere &&
		 (builder->guessed += builder->labels.count) <= GUESSED_EDGES_LIMIT)
		add_cases(builder, node, builder->labels.items, builder->labels.count);
}

static bool never_returns(const struct xrefs *xrefs, const struct step *step)
{
	const struct function *callee =
		step->flow == FLOW_CALL ? function_at(xrefs->functions, step->target) : NULL;

	return callee && callee->vaddr == step->target &&
	       xrefs->traits[function_index(xrefs->functions, callee)] & TRAIT_NEVER_RETURNS;
}

/* A call that never returns may be the last instruction of a fragment, and another may follow. */
static bool falls_through(const struct flow_graph *graph, const struct step *last)
{
	return (!flow_ends_block(last->flow) || flow_is_conditional(last->flow)) &&
	       is_followed(graph, last) && !never_returns(graph->xrefs, last) &&
	       function_at(graph->xrefs->functions, last[1].vaddr)->vaddr != last[1].vaddr;
}

static void add_edges(struct builder *builder)
{
	struct flow_graph *graph = builder->graph;

	builder->last_source = xcalloc(graph->nodes.count, sizeof(*builder->last_source));
	for (uint32_t node = 0; node < graph->nodes.count; node++) {
		const struct step *last = node_last(graph, node);

		graph->nodes.items[node].out_first = (uint32_t)graph->edges.count;
		if (falls_through(graph, last))
			*ARRAY_PUSH(graph->edges) = (struct graph_edge){
				.from = node, .to = node + 1, .kind = EDGE_FALL};
		if (last->flow == FLOW_INDIRECT_JUMP)
			add_indirect_edges(builder, node);
		else if (step_has_jump_target(last))
			*ARRAY_PUSH(graph->edges) =
				(struct graph_edge){.from = node,
						    .to = node_at(graph, last->target),
						    .kind = EDGE_TAKEN};
		graph->nodes.items[node].out_end = (uint32_t)graph->edges.count;
	}
	free(builder->last_source);
}

static void index_edges_in(struct flow_graph *graph)
{
	struct graph_node *nodes = graph->nodes.items;
	uint32_t count = 0;

	ARRAY_EACH(edge, graph->edges)
		if (edge->to != GRAPH_NONE)
			nodes[edge->to].in_end++;
	ARRAY_EACH(node, graph->nodes) {
		node->in_first = count;
		count += node->in_end;
		node->in_end = node->in_first;
	}
	ARRAY_RESERVE(graph->edges_in, count);
	graph->edges_in.count = count;
	for (uint32_t i = 0; i < graph->edges.count; i++)
		if (graph->edges.items[i].to != GRAPH_NONE)
			graph->edges_in.items[nodes[graph->edges.items[i].to].in_end++] = i;
}

static void list_parts(struct flow_graph *graph, size_t head)
{
	const struct xrefs *xrefs = graph->xrefs;
	const struct function *functions = xrefs->functions->list.items;

	ARRAY_EACH_EQUAL(member, xrefs->fragments, key, head + 1)
		*ARRAY_PUSH(graph->parts) = &functions[member->item];
	if (!graph->parts.count)
		*ARRAY_PUSH(graph->parts) = &functions[head];
}

void flow_graph_build(struct flow_graph *graph, const struct xrefs *xrefs, size_t function)
{
	struct builder builder = {.graph = graph};

	graph->xrefs = xrefs;
	graph->parts.count = graph->steps.count = graph->nodes.count = 0;
	graph->edges.count = graph->edges_in.count = 0;
	list_parts(graph, function);
	ARRAY_EACH(part, graph->parts)
		add_part(&builder, *part);
	add_tables_to_labels(&builder, function + 1);
	cut_nodes(&builder);
	add_edges(&builder);
	index_edges_in(graph);
	graph->entry = node_at(graph, xrefs->functions->list.items[function].vaddr);
	disassembly_release(&builder.disassembly);
	ARRAY_RELEASE(builder.operations);
	ARRAY_RELEASE(builder.cases);
	ARRAY_RELEASE(builder.jumps);
	ARRAY_RELEASE(builder.labels);
}

void flow_graph_release(struct flow_graph *graph)
{
	ARRAY_RELEASE(graph->parts);
	ARRAY_RELEASE(graph->steps);
	ARRAY_RELEASE(graph->nodes);
	ARRAY_RELEASE(graph->edges);
	ARRAY_RELEASE(graph->edges_in);
}
