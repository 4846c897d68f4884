#include "sampleprof/gcc/clones.h"

#include "binary/symbol_name.h"
#include "profile/record.h"
#include "sampleprof/gcc/statements.h"

uint64_t instance_declaration(const struct inline_instance *instance)
{
	const char *name = instance->scope->name;

	return hash_bytes(name, strlen(name)) + instance->first_line;
}

/* GCC splits foo into a head and foo.part.0, and often inlines the second back into the first. */
static bool is_own_part(const struct inline_instance *instance)
{
	return !location_line(instance->site) &&
	       instance_declaration(instance) == instance_declaration(instance->caller);
}

static struct function_samples *node_of(struct clones *clones,
					const struct inline_instance *instance)
{
	struct sample_tree *tree = &clones->tree;
	struct function_samples *parent =
		instance->caller ? node_of(clones, instance->caller) : &tree->root;
	size_t known = tree->nodes.count;

	if (instance->caller && is_own_part(instance))
		return parent;

	struct function_samples *node =
		samples_child(tree, parent, instance->number, instance->function);

	if (!instance->caller && tree->nodes.count > known) {
		*map_insert(&clones->numbers, (uintptr_t)node) = clones->list.count;
		*ARRAY_PUSH(clones->list) =
			(struct clone){.node = node, .function = node->function, .share = 1};
	}
	return node;
}

/* Good until the next node is made. */
static struct clone *clone_of(struct clones *clones, const struct inline_instance *instance)
{
	while (instance->caller)
		instance = instance->caller;

	uintptr_t node = (uintptr_t)node_of(clones, instance);

	return &clones->list.items[*map_find(&clones->numbers, node)];
}

static bool is_in_first_block(const struct clones *clones, const struct func_range *part,
			      uint64_t vaddr)
{
	return instruction_map_reaches(clones->program->code, part->start, vaddr,
				       FLOWS_OF(FLOW_CONDITIONAL) | FLOWS_OF(FLOW_JUMP) |
					       FLOWS_OF(FLOW_INDIRECT_JUMP) |
					       FLOWS_OF(FLOW_RETURN));
}

/* GCC infers a line that is left out. With plain samples, the first block stands for the calls. */
static void count_statements(struct clones *clones, const struct sample_counter *counter)
{
	statement_list statements = statements_count(clones->program, clones->source, counter);

	ARRAY_EACH(statement, statements) {
		uint64_t runs = statement_runs(statement);

		if (!runs && !statement_is_cold(statement))
			continue;

		struct function_samples *node = node_of(clones, statement->instance);
		struct clone *clone = clone_of(clones, statement->instance);
		const struct func_range *part = program_part(clones->program, statement->vaddr);

		samples_add_to_line(node, statement->location, runs);
		for (; node->parent; node = node->parent)
			weight_add(&node->total, runs);
		if (!part || !part->callee)
			continue;
		clone->entry = part;
		if (!counter->branches.count && is_in_first_block(clones, part, statement->vaddr))
			clone->node->head = MAX(clone->node->head, runs);
	}
	ARRAY_RELEASE(statements);
}

static void copy_instances(struct sample_tree *tree, struct function_samples *to,
			   const struct function_samples *from, double share)
{
	samples_add_share(to, from, share);
	ARRAY_EACH(child, from->children)
		copy_instances(tree,
			       samples_child(tree, to, child->node->site, child->node->function),
			       child->node, share);
}

/* A branch that enters a function. */
struct entrance {
	const struct source_instruction *call; /* NULL if it has no line */
	const struct source_instruction *entry;
	uint64_t count;
	bool enters_part;
};

typedef ARRAY(struct entrance) entrance_list;

static bool starts_part(const struct program *program, uint64_t vaddr)
{
	const struct symbol *past,
		*first = symbols_within(program->symbols, vaddr, vaddr + 1, &past);

	return first != past && *symbol_cut(span_of(first->name), SUFFIX_PART).end;
}

/* A jump back to a function's first instruction is a loop. */
static entrance_list find_entrances(const struct clones *clones, const pair_list *branches)
{
	const struct program *program = clones->program;
	entrance_list entrances = {0};

	ARRAY_EACH(branch, *branches) {
		const struct source_instruction *entry =
			program_callee(program, branch->to)
				? source_map_located(clones->source, branch->to)
				: NULL;

		if (!entry ||
		    (program_part(program, branch->from) == program_part(program, branch->to) &&
		     !flow_is_call(instruction_map_flow(program->code, branch->from))))
			continue;
		*ARRAY_PUSH(entrances) = (struct entrance){
			.call = source_map_located(clones->source, branch->from),
			.entry = entry,
			.count = branch->count,
			.enters_part = starts_part(program, branch->to),
		};
	}
	return entrances;
}

static bool is_indirect(const struct clones *clones, const struct source_instruction *call)
{
	return !flow_is_direct(instruction_map_flow(clones->program->code, call->vaddr));
}

static uint64_t call_key(const struct source_instruction *call)
{
	return (uint64_t)call->instance->number << 32 | location_line(call->location) << 16 |
	       location_discriminator(call->location);
}

/* A stack's oldest branch has no range before it, so a call can be seen where its line is not. */
static void add_call(struct function_samples *caller, uint64_t location,
		     const struct source_function *callee, uint64_t count)
{
	struct sample_line *line = samples_line(caller, location);

	line->count = line->count ? line->count : count;
	samples_add_target(caller, location, callee, count);
}

/* GCC would take a direct call's target for that of an indirect call at the same location. */
static void count_calls(struct clones *clones, const entrance_list *entrances)
{
	struct map indirect = {0};

	ARRAY_EACH(entrance, *entrances)
		if (entrance->call && is_indirect(clones, entrance->call))
			map_insert(&indirect, call_key(entrance->call));
	ARRAY_EACH(entrance, *entrances) {
		const struct source_instruction *call = entrance->call;
		struct function_samples *callee = clone_of(clones, entrance->entry->instance)->node;

		callee->head = count_add(callee->head, entrance->count);
		if (call && !entrance->enters_part &&
		    (is_indirect(clones, call) || !map_find(&indirect, call_key(call))))
			add_call(node_of(clones, call->instance), call->location, callee->function,
				 entrance->count);
	}
	map_release(&indirect);
}

/* Each head of foo gets as much of foo.part.0 as it called, wherever that head was inlined. */
static void rejoin_parts(struct clones *clones, const entrance_list *entrances)
{
	ARRAY_EACH(entrance, *entrances) {
		if (!entrance->enters_part || !entrance->call)
			continue;

		struct function_samples *head = node_of(clones, entrance->call->instance);
		const struct function_samples *home =
			clone_of(clones, entrance->call->instance)->node;
		struct clone *part = clone_of(clones, entrance->entry->instance);
		double share = (double)entrance->count / (double)part->node->head;

		if (home == part->node ||
		    instance_declaration(clones_instance(clones, head)) !=
			    instance_declaration(clones_instance(clones, part->node)))
			continue;

		/* The call has the line of the part's first statement. */
		struct sample_line *call = samples_line(head, entrance->call->location);

		call->count -= MIN(call->count, entrance->count);
		copy_instances(&clones->tree, head, part->node, share);
		part->share -= share;
	}
	ARRAY_EACH(entrance, *entrances)
		if (entrance->enters_part)
			clone_of(clones, entrance->entry->instance)->node->head = 0;
}

void clones_count(struct clones *clones, const struct sample_counter *counter)
{
	entrance_list entrances = find_entrances(clones, &counter->branches);

	count_statements(clones, counter);
	count_calls(clones, &entrances);
	rejoin_parts(clones, &entrances);
	ARRAY_RELEASE(entrances);
}

void clones_release(struct clones *clones)
{
	sample_tree_release(&clones->tree);
	ARRAY_RELEASE(clones->list);
	map_release(&clones->numbers);
}
