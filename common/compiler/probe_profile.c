#include "compiler/probe_profile.h"

#include "base/search.h"
#include "base/sort.h"

enum {
	ENTRY_PROBE = 1
};

/* The touched routines and their symbols, by GUID. Namesakes follow each other in address order. */
struct starts {
	struct map routines;
	ARRAY(struct sort_key) symbols;
};

/* The linker keeps code and probes in one order, so the Nth body of a name is the Nth symbol's. */
static uint64_t take_start(void *context, uint64_t function, uint64_t guid)
{
	struct starts *starts = context;
	size_t index = ARRAY_COUNT_BELOW(starts->symbols, key, guid);

	if (!map_find(&starts->routines, function))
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
	const struct elf_section *section = program_probe_section(program->file, name);
	const char *bytes = (const char *)section->bytes;

	return (struct span){bytes, bytes + section->size};
}

static void read_probes(struct probe_table *table, const struct program *program)
{
	struct starts starts = {0};

	if (!program->code.symbols.list.count)
		die("%s: pseudo probes need the symbol table; name the unstripped file with --debug-binary",
		    printable(program->file->path));
	ARRAY_EACH(symbol, program->code.symbols.list) {
		const struct part *part = program_part(program, symbol->vaddr);

		if (!part || !part->routine->touched || part->start != symbol->vaddr)
			continue;
		map_insert(&starts.routines, part->routine->guid);
		map_insert(&starts.routines, guid_of(name_of_owner(symbol->name)));
		*ARRAY_PUSH(starts.symbols) =
			(struct sort_key){guid_of(span_of(symbol->name)), symbol->vaddr};
	}
	sort_keys(starts.symbols.items, starts.symbols.count);

	struct probe_sections sections = {probe_section(program, ".pseudo_probe_desc"),
					  probe_section(program, ".pseudo_probe"), take_start,
					  &starts};
	const char *fault = probe_table_read(table, &sections);

	ARRAY_RELEASE(starts.symbols);
	map_release(&starts.routines);
	if (fault)
		die("%s: cannot read its pseudo probes: %s; --ignore-probes uses its DWARF instead",
		    printable(program->file->path), fault);
}

static void add_copy(struct probe_index *index, struct routines *routines,
		     const struct probe_body *body)
{
	const struct probe_function *function = &index->table.functions.items[body->function];
	struct routine *routine = routines_add(routines, function->name);
	struct copy copy = {.routine = routine, .number = index->copies.count};

	routine->checksum = function->checksum;
	if (body->caller != PROBE_NO_CALLER) {
		copy.caller = &index->copies.items[body->caller];
		copy.site = copy.raw_site = location_make(body->site, 0);
		copy.site_is_lost = !body->site;
	}
	*ARRAY_PUSH(index->copies) = copy;
}

void probe_index_build(struct probe_index *index, struct program *program)
{
	const struct probe_table *table = &index->table;

	read_probes(&index->table, program);
	ARRAY_RESERVE(index->copies, table->bodies.count); /* they point at each other */
	ARRAY_EACH(body, table->bodies)
		add_copy(index, &program->routines, body);

	struct sort_key *order = xcalloc(table->probes.count, sizeof(*order));

	for (size_t i = 0; i < table->probes.count; i++)
		order[i] = (struct sort_key){table->probes.items[i].vaddr, i};
	sort_keys(order, table->probes.count);
	for (size_t i = 0; i < table->probes.count; i++)
		*ARRAY_PUSH(index->by_address) = table->probes.items[order[i].item];
	free(order);
}

void probe_index_release(struct probe_index *index)
{
	probe_table_release(&index->table);
	ARRAY_RELEASE(index->copies);
	ARRAY_RELEASE(index->by_address);
}

/* The first probe from `first` to `last`, and the one after `probe`; NULL when there is none. */
static const struct probe *first_probe(const struct probe_index *index, uint64_t first,
				       uint64_t last)
{
	size_t at = ARRAY_COUNT_BELOW(index->by_address, vaddr, first);

	return at < index->by_address.count && index->by_address.items[at].vaddr <= last
		       ? &index->by_address.items[at]
		       : NULL;
}

static const struct probe *next_probe(const struct probe_index *index, const struct probe *probe,
				      uint64_t last)
{
	probe++;
	return probe < index->by_address.items + index->by_address.count && probe->vaddr <= last
		       ? probe
		       : NULL;
}

#define EACH_PROBE(probe, index, first, last)                                    \
	for (const struct probe *probe = first_probe(index, first, last); probe; \
	     probe = next_probe(index, probe, last))

static const struct probe *call_probe(const struct probe_index *index, uint64_t vaddr)
{
	EACH_PROBE(probe, index, vaddr, vaddr)
	if (probe->is_call)
		return probe;
	return NULL;
}

static const struct copy *copy_of(const struct probe_index *index, const struct probe *probe)
{
	return &index->copies.items[probe->body];
}

static uint64_t location_of(const struct probe *probe)
{
	return location_make(probe->index, probe->discriminator);
}

void probe_index_stretch(const struct probe_index *index, const struct program *program,
			 pair_list *samples)
{
	ARRAY_EACH(sample, *samples) {
		const struct part *part = program_part(program, sample->to);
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
	EACH_PROBE(probe, index, range.from, range.to)
	{
		struct samples *node = nested_node(tree, copy_of(index, probe), range.count);

		samples_add_to_line(node, location_of(probe), range.count);
		if (probe->index == ENTRY_PROBE)
			node->head = count_add(node->head, range.count);
	}
}

void probe_profile_flat(struct sample_tree *tree, const struct program *program,
			const struct probe_index *index, const struct activity *activity)
{
	ARRAY_EACH(part, program->parts)
		if (part->routine->ran)
			count_flat_probes(tree, index, (struct pair){part->start, part->end - 1});
	ARRAY_EACH(range, activity->ranges)
		count_flat_probes(tree, index, *range);
	ARRAY_EACH(branch, activity->branches) {
		const struct routine *callee = program_callee(program, branch->to);
		const struct probe *call = callee ? call_probe(index, branch->from) : NULL;

		if (call)
			samples_add_target(nested_node(tree, copy_of(index, call), 0),
					   location_make(call->index, 0), callee, branch->count);
	}
	ARRAY_EACH(top, tree->root.children)
		samples_raise_lines(top->node);
}

void probe_callers(call_list *addresses, const struct activity *activity, uint64_t max_depth)
{
	addresses->count = 0;
	ARRAY_EACH(call, activity->callers)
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
		calls_add_inliners(callers, copy_of(index, probe));
		*ARRAY_PUSH(*callers) = (struct call){copy_of(index, probe)->routine,
						      location_make(probe->index, 0)};
	}
}

static void add_count(struct samples *node, uint64_t location, uint64_t count)
{
	samples_add_to_line(node, location, count);
	node->total = count_add(node->total, count);
}

static void count_block(struct samples *node, const struct copy *copy, const struct probe *probe,
			uint64_t count)
{
	add_count(node, location_of(probe), count);
	if (probe->index != ENTRY_PROBE)
		return;
	node->head = count_add(node->head, count);
	/* No branch enters inlined code, so its first probe speaks for the call. */
	if (copy->caller && !samples_is_top(node)) {
		add_count(node->parent, node->site, count);
		samples_add_target(node->parent, node->site, node->routine, count);
	}
}

/* To the compiler a probe with 0 is cold, but one that is absent was optimised away. */
static void add_zero_probes(struct samples *node, const struct probe_table *table, uint32_t number)
{
	const struct probe_body *body = &table->bodies.items[number];

	for (uint32_t i = 0; i < body->probe_count; i++)
		samples_line(node, location_of(&table->probes.items[body->first_probe + i]));
}

static void count_ranges(struct context_finder *finder, const struct probe_index *index,
			 const pair_list *ranges)
{
	ARRAY_EACH(range, *ranges) {
		EACH_PROBE(probe, index, range->from, range->to)
		{
			if (probe->is_call)
				continue;
			size_t known = finder->nodes.count;
			struct samples *node = context_finder_node(finder, copy_of(index, probe));

			if (finder->nodes.count > known)
				add_zero_probes(node, &index->table, probe->body);
			count_block(node, copy_of(index, probe), probe, range->count);
		}
	}
}

static void count_calls(struct context_finder *finder, const struct program *program,
			const struct probe_index *index, const pair_list *branches)
{
	ARRAY_EACH(branch, *branches) {
		const struct probe *call = call_probe(index, branch->from);

		if (!call)
			continue;
		const struct routine *callee = program_callee(program, branch->to);
		struct samples *node = context_finder_node(finder, copy_of(index, call));

		add_count(node, location_make(call->index, 0), branch->count);
		if (callee)
			samples_add_target(node, location_of(call), callee, branch->count);
	}
}

void probe_profile_contexts(struct context_finder *finder, const struct program *program,
			    const struct probe_index *index, const struct counts *counts)
{
	ARRAY_EACH(activity, counts->activities) {
		context_finder_restart(finder);
		probe_callers(&finder->whole, activity, finder->max_depth);
		expand_callers(&finder->callers, index, &finder->whole);
		count_ranges(finder, index, &activity->ranges);
		count_calls(finder, program, index, &activity->branches);
	}
}
