#include "sampleprof/probe_profile.h"

#include "base/search.h"
#include "base/sort.h"
#include "sampleprof/tail_calls.h"

enum {
	ENTRY_PROBE = 1
};

/* The touched functions and their symbols, by GUID. Namesakes are in address order. */
struct starts {
	struct map functions;
	ARRAY(struct sort_key) symbols;
};

/* The linker keeps code and probes in one order, so the Nth body of a name is the Nth symbol's. */
static uint64_t take_start(void *context, uint64_t function, uint64_t guid)
{
	struct starts *starts = context;
	size_t index = ARRAY_COUNT_BELOW(starts->symbols, key, guid);

	if (!map_find(&starts->functions, function))
		return 0;
	for (; index < starts->symbols.count && starts->symbols.items[index].key == guid; index++) {
		struct sort_key *symbol = &starts->symbols.items[index];
		uint64_t vaddr = symbol->item;
		bool is_last = index + 1 == starts->symbols.count || symbol[1].key != guid;

		if (!is_last && function == guid)
			symbol->item = 0;
		if (vaddr)
			return vaddr;
	}
	return 0;
}

static struct span probe_section(const struct program *program, const char *name)
{
	const struct elf_section *section = elf_section_of_either(program->file, name);
	const char *bytes = (const char *)section->bytes;

	return (struct span){bytes, bytes + section->size};
}

static void read_probes(struct probe_table *table, const struct program *program)
{
	struct starts starts = {0};

	if (!program->symbols->list.count)
		die("%s: pseudo probes need the symbol table; name the unstripped file with --debug-binary",
		    printable(program->file->path));
	ARRAY_EACH(symbol, program->symbols->list) {
		const struct func_range *part = program_part(program, symbol->vaddr);

		if (!part || !part->function->touched || part->start != symbol->vaddr)
			continue;
		map_insert(&starts.functions, part->function->guid);
		map_insert(&starts.functions, guid_of(name_of_owner(symbol->name)));
		*ARRAY_PUSH(starts.symbols) =
			(struct sort_key){guid_of(span_of(symbol->name)), symbol->vaddr};
	}
	sort_keys(starts.symbols.items, starts.symbols.count);

	struct probe_sections sections = {.functions = probe_section(program, ".pseudo_probe_desc"),
					  .probes = probe_section(program, ".pseudo_probe"),
					  .place = take_start,
					  .context = &starts};
	const char *fault = probe_table_read(table, &sections);

	ARRAY_RELEASE(starts.symbols);
	map_release(&starts.functions);
	if (fault)
		die("%s: cannot read its pseudo probes: %s; --ignore-probes uses its DWARF instead",
		    printable(program->file->path), fault);
}

static void add_instance(struct probe_index *index, struct source_functions *functions,
			 const struct probe_body *body)
{
	const struct probe_function *described = &index->table.functions.items[body->function];
	struct source_function *function = source_functions_add(functions, described->name);
	struct inline_instance instance = {.function = function, .number = index->instances.count};

	function->checksum = described->checksum;
	if (body->caller != PROBE_NO_CALLER) {
		instance.caller = &index->instances.items[body->caller];
		instance.site = instance.raw_site = location_make(body->site, 0);
		instance.site_is_lost = !body->site;
	}
	*ARRAY_PUSH(index->instances) = instance;
}

void probe_index_build(struct probe_index *index, struct program *program)
{
	const struct probe_table *table = &index->table;

	read_probes(&index->table, program);
	ARRAY_RESERVE(index->instances, table->bodies.count); /* they point at each other */
	ARRAY_EACH(body, table->bodies)
		add_instance(index, &program->functions, body);

	ARRAY_RESERVE(index->by_address, table->probes.count + 1);
	ARRAY_APPEND(index->by_address, table->probes);
	ARRAY_SORT_BY(index->by_address, vaddr);
}

void probe_index_release(struct probe_index *index)
{
	probe_table_release(&index->table);
	ARRAY_RELEASE(index->instances);
	ARRAY_RELEASE(index->by_address);
}

/* The first probe at or after an address, or the end of them all. */
static const struct probe *probe_from(const struct probe_index *index, uint64_t vaddr)
{
	return index->by_address.items + ARRAY_COUNT_BELOW(index->by_address, vaddr, vaddr);
}

#define EACH_PROBE(each, index, first, last)                                 \
	for (const struct probe *each = probe_from(index, first);            \
	     each < (index)->by_address.items + (index)->by_address.count && \
	     each->vaddr <= (last);                                          \
	     each++)

static const struct probe *call_probe(const struct probe_index *index, uint64_t vaddr)
{
	EACH_PROBE(probe, index, vaddr, vaddr)
		if (probe->is_call)
			return probe;
	return NULL;
}

static const struct inline_instance *instance_of(const struct probe_index *index,
						 const struct probe *probe)
{
	return &index->instances.items[probe->body];
}

static uint64_t location_of(const struct probe *probe)
{
	return location_make(probe->index, probe->discriminator);
}

void probe_index_stretch(const struct probe_index *index, const struct program *program,
			 pair_list *samples)
{
	ARRAY_EACH(sample, *samples) {
		const struct func_range *part = program_part(program, sample->to);
		size_t rank = ARRAY_COUNT_BELOW(index->by_address, vaddr, sample->to + 1);

		while (rank && index->by_address.items[rank - 1].is_call)
			rank--;
		if (part && rank)
			sample->from = MAX(index->by_address.items[rank - 1].vaddr, part->start);
	}
}

static void count_flat_probes(struct sample_tree *tree, const struct probe_index *index,
			      struct pair range)
{
	EACH_PROBE(probe, index, range.from, range.to) {
		struct function_samples *node =
			nested_node(tree, instance_of(index, probe), range.count);

		samples_add_to_line(node, location_of(probe), range.count);
		if (probe->index == ENTRY_PROBE)
			node->head = count_add(node->head, range.count);
	}
}

void probe_profile_flat(struct sample_tree *tree, const struct program *program,
			const struct probe_index *index, const struct sample_counter *counter)
{
	ARRAY_EACH(part, program->parts)
		if (part->function->ran)
			count_flat_probes(tree, index,
					  (struct pair){.from = part->start, .to = part->end - 1});
	ARRAY_EACH(range, counter->ranges)
		count_flat_probes(tree, index, *range);
	ARRAY_EACH(branch, counter->branches) {
		const struct source_function *callee = program_callee(program, branch->to);
		const struct probe *call = callee ? call_probe(index, branch->from) : NULL;

		if (call)
			samples_add_target(nested_node(tree, instance_of(index, call), 0),
					   location_make(call->index, 0), callee, branch->count);
	}
	ARRAY_EACH(top, tree->root.children)
		samples_raise_lines(top->node);
}

void probe_callers(call_list *addresses, const struct sample_counter *counter, uint64_t max_depth)
{
	addresses->count = 0;
	ARRAY_EACH(call, counter->callers)
		*ARRAY_PUSH(*addresses) = (struct call){NULL, *call};
	calls_shorten(addresses, max_depth);
}

/* A call with no probe means nothing to the compiler, and neither do those outside it. */
static void expand_callers(call_list *callers, const struct probe_index *index,
			   const call_list *addresses)
{
	ARRAY_EACH(address, *addresses) {
		const struct probe *probe = call_probe(index, address->location);

		if (!probe) {
			callers->count = 0;
			continue;
		}
		calls_add_inliners(callers, instance_of(index, probe));
		*ARRAY_PUSH(*callers) = (struct call){instance_of(index, probe)->function,
						      location_make(probe->index, 0)};
	}
}

static void add_count(struct function_samples *node, uint64_t location, uint64_t count)
{
	samples_add_to_line(node, location, count);
	node->total = count_add(node->total, count);
}

static void count_block(struct function_samples *node, const struct inline_instance *instance,
			const struct probe *probe, uint64_t count)
{
	add_count(node, location_of(probe), count);
	if (probe->index != ENTRY_PROBE)
		return;
	node->head = count_add(node->head, count);
	/* No branch enters inlined code, so its first probe speaks for the call. */
	if (instance->caller && !samples_is_top(node)) {
		add_count(node->parent, node->site, count);
		samples_add_target(node->parent, node->site, node->function, count);
	}
}

/* To the compiler a probe with 0 is cold, but one that is absent was optimised away. */
static void add_zero_probes(struct function_samples *node, const struct probe_table *table,
			    uint32_t number)
{
	const struct probe_body *body = &table->bodies.items[number];

	for (uint32_t i = 0; i < body->probe_count; i++)
		samples_line(node, location_of(&table->probes.items[body->first_probe + i]));
}

/* Counts the probes of one counter after another. */
struct context_walk {
	struct context_finder *finder;
	const struct program *program;
	const struct probe_index *index;
	struct tail_calls tail_calls;
	call_list callers;	       /* the counter's, as addresses */
	const struct func_range *part; /* that the finder's callers lead to */
	bool has_callers_set;
};

/* Which tail calls were made depends on the function that they led to. */
static void set_callers(struct context_walk *walk, const struct probe *leaf)
{
	struct context_finder *finder = walk->finder;
	const struct func_range *part =
		walk->tail_calls.jumps.count ? program_part(walk->program, leaf->vaddr) : NULL;

	if (walk->has_callers_set && part == walk->part)
		return;
	walk->has_callers_set = true;
	walk->part = part;
	context_finder_restart(finder);
	tail_calls_restore(&walk->tail_calls, &finder->whole, &walk->callers, leaf->vaddr);
	expand_callers(&finder->callers, walk->index, &finder->whole);
}

static void count_range(struct context_walk *walk, const struct pair *range)
{
	const struct probe_index *index = walk->index;

	EACH_PROBE(probe, index, range->from, range->to) {
		if (probe->is_call)
			continue;
		set_callers(walk, probe);

		size_t known = walk->finder->found.count;
		struct function_samples *node =
			context_finder_node(walk->finder, instance_of(index, probe));

		if (walk->finder->found.count > known)
			add_zero_probes(node, &index->table, probe->body);
		count_block(node, instance_of(index, probe), probe, range->count);
	}
}

static void count_call(struct context_walk *walk, const struct pair *branch)
{
	const struct probe *call = call_probe(walk->index, branch->from);

	if (!call)
		return;
	set_callers(walk, call);

	const struct source_function *callee = program_callee(walk->program, branch->to);
	struct function_samples *node =
		context_finder_node(walk->finder, instance_of(walk->index, call));

	add_count(node, location_make(call->index, 0), branch->count);
	if (callee)
		samples_add_target(node, location_of(call), callee, branch->count);
}

void probe_profile_contexts(struct context_finder *finder, const struct program *program,
			    const struct probe_index *index, const struct counts *counts,
			    bool infers_tail_calls)
{
	struct context_walk walk = {.finder = finder, .program = program, .index = index};

	if (infers_tail_calls)
		tail_calls_init(&walk.tail_calls, program, counts);
	ARRAY_EACH(counter, counts->counters) {
		probe_callers(&walk.callers, counter, finder->max_depth);
		walk.has_callers_set = false;
		ARRAY_EACH(range, counter->ranges)
			count_range(&walk, range);
		ARRAY_EACH(branch, counter->branches)
			count_call(&walk, branch);
	}
	ARRAY_RELEASE(walk.callers);
	tail_calls_release(&walk.tail_calls);
}
