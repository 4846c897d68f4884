#include "sampleprof/source_map.h"

#include "base/parallel.h"
#include "base/search.h"
#include "profile/record.h"
#include "sampleprof/discriminator.h"

enum {
	LINE_MASK = 0xffff, /* lines above the function's first, and line 0, wrap around */
	STEPS_PER_TASK = 1 << 14,
};

/* GCC counts a lambda's lines from its brackets, though its DWARF says so only of the class. */
static uint32_t first_line_of(const struct program *program, const struct scope *scope)
{
	if (!scope->first_line && program->dialect == DIALECT_GCC)
		return debug_info_class_line(program->debug, scope);
	return scope->first_line;
}

static uint32_t line_offset(const struct inline_instance *instance, uint32_t line)
{
	return (line - instance->first_line) & LINE_MASK;
}

static void set_site(struct inline_instance *instance, enum dialect dialect)
{
	const struct scope *scope = instance->scope;
	uint32_t offset = line_offset(instance->caller, scope->call_line),
		 raw = scope->call_discriminator;

	instance->raw_site = location_make(offset, raw);
	instance->site =
		location_make(offset, discriminator_unpack(raw, dialect, scope->producer).base);
}

/*
 * Instances share names, whose addresses are quicker to look up than their text. The map has twice
 * the function's number from 1, plus 1 if the name is that of a piece of a coroutine.
 */
static const struct source_function *
function_named(struct source_map *source, struct program *program, const char *name, bool *is_split)
{
	uint64_t *known = map_insert(&source->function_by_name, (uintptr_t)name);

	if (!*known) {
		struct span whole = name_before_splitting(name);
		uint64_t number = source_functions_add(&program->functions, whole)->number;

		*known = 2 * (number + 1) + (*whole.end != '\0');
	}
	*is_split = *known % 2;
	return program->functions.list.items[*known / 2 - 1];
}

/* NULL for a nameless scope, and for all that it inlined. */
static const struct inline_instance *instance_of(struct source_map *source, struct program *program,
						 const struct scope *scope, uint64_t vaddr)
{
	const struct inline_instance **known = &source->by_scope[debug_info_scope_number(scope)];

	if (*known)
		return *known;

	const struct inline_instance *caller =
		scope->caller ? instance_of(source, program, scope->caller, vaddr) : NULL;

	if (!scope->name || (scope->caller && !caller))
		return NULL;

	bool by_symbol = !caller && program->dialect == DIALECT_GCC, is_split = false;
	const struct func_range *part = by_symbol ? program_part(program, vaddr) : NULL;
	struct inline_instance instance = {
		.caller = caller,
		.scope = scope,
		.first_line = first_line_of(program, scope),
		.function = part ? part->function
				 : function_named(source, program, scope->name, &is_split),
		.number = source->instances.count};

	instance.site_is_lost = caller && is_split;
	if (caller && !is_split)
		set_site(&instance, program->dialect);
	*ARRAY_PUSH(source->instances) = instance;
	return *known = &source->instances.items[instance.number];
}

static void find_instances(struct source_map *source, struct program *program)
{
	size_t scopes = program->debug ? debug_info_scope_count(program->debug) : 0;

	source->by_scope = xcalloc(scopes + 1, sizeof(const struct inline_instance *));
	ARRAY_RESERVE(source->instances, scopes); /* they point at each other */
	for (size_t i = 0; i < source->vaddrs.count; i++) {
		uint64_t vaddr = source->vaddrs.items[i];

		if (source->places[i].scope && !source_map_instance(source, i))
			instance_of(source, program, debug_info_scope(program->debug, vaddr),
				    vaddr);
	}
}

struct source_instruction source_map_step(const struct source_map *source, size_t index)
{
	uint64_t vaddr = source->vaddrs.items[index];
	struct source_place place = source->places[index];
	struct source_instruction step = {
		.vaddr = vaddr,
		.instance = source_map_instance(source, index),
		.length = (uint8_t)instruction_map_length(source->program->code, vaddr)};

	if (!step.instance)
		return step;

	uint32_t offset = line_offset(step.instance, place.line);
	struct discriminator unpacked = discriminator_unpack(
		place.discriminator, source->program->dialect, step.instance->scope->producer);

	step.raw_location = location_make(offset, place.discriminator);
	step.location = location_make(offset, unpacked.base);
	step.duplication = unpacked.duplication;
	step.copy = unpacked.copy;
	return step;
}

static void spell_out_some(void *context, size_t first, size_t end, unsigned thread)
{
	const struct source_map *source = context;

	(void)thread;
	for (size_t i = first; i < end; i++)
		source->steps.items[i] = source_map_step(source, i);
}

void source_map_spell_out(struct source_map *source)
{
	size_t count = source->vaddrs.count;

	ARRAY_RESERVE(source->steps, count);
	source->steps.count = count;
	parallel_ranges(count, STEPS_PER_TASK, spell_out_some, source);
}

/* Nearly all lie in a touched function, which is listed whole. */
static void add_extent(struct source_map *source, const struct func_range **near, uint64_t first,
		       uint64_t last)
{
	const struct func_range *part = program_part_near(source->program, near, first);

	if (first != EXTERNAL_ADDRESS && (!part || !part->function->touched || last >= part->end))
		pairs_add(&source->extents, first, last, 1);
}

static void find_extents(struct source_map *source, const struct program *program,
			 const struct sample_counter *whole)
{
	const struct func_range *near = NULL;

	ARRAY_EACH(part, program->parts)
		if (part->function->touched &&
		    elf_bytes_at(program->file, part->start, part->end - part->start))
			pairs_add(&source->extents, part->start, part->end - 1, 1);
	ARRAY_EACH(call, whole->callers)
		add_extent(source, &near, *call, *call);
	ARRAY_EACH(range, whole->ranges)
		add_extent(source, &near, range->from, range->to);
	ARRAY_EACH(branch, whole->branches)
		add_extent(source, &near, branch->from, branch->from);
	pairs_sum(&source->extents);
}

void source_map_build(struct source_map *source, struct program *program,
		      const struct counts *counts)
{
	uint64_t unlisted = 0;

	source->program = program;
	find_extents(source, program, counts_whole(counts));
	ARRAY_EACH(extent, source->extents) {
		instruction_map_list(program->code, MAX(unlisted, extent->from), extent->to,
				     &source->vaddrs);
		unlisted = MAX(unlisted, extent->to + 1);
	}
	source->places = xcalloc(source->vaddrs.count, sizeof(struct source_place));
	memory_prefer_huge(source->places, source->vaddrs.count * sizeof(struct source_place));
	if (program->debug)
		debug_info_locate(program->debug, &source->vaddrs, source->places);
	find_instances(source, program);
}

void source_map_release(struct source_map *source)
{
	ARRAY_RELEASE(source->vaddrs);
	free(source->places);
	ARRAY_RELEASE(source->steps);
	ARRAY_RELEASE(source->instances);
	free(source->by_scope);
	map_release(&source->function_by_name);
	ARRAY_RELEASE(source->extents);
}

size_t source_map_index(const struct source_map *source, uint64_t vaddr)
{
	return count_below(source->vaddrs.items, source->vaddrs.count, sizeof(vaddr), vaddr);
}

size_t source_map_locate(const struct source_map *source, uint64_t vaddr)
{
	size_t index = source_map_index(source, vaddr);
	bool is_there = index < source->vaddrs.count && source->vaddrs.items[index] == vaddr;

	return is_there && source_map_instance(source, index) ? index : NO_STEP;
}

const struct source_instruction *source_map_located(const struct source_map *source, uint64_t vaddr)
{
	size_t index = source_map_locate(source, vaddr);

	return index != NO_STEP ? &source->steps.items[index] : NULL;
}

/* Ranges are short, so adding each to its steps beats a sweep over their ends. */
void source_map_add_runs(const struct source_map *source, const pair_list *ranges, uint64_t *runs)
{
	const uint64_t *vaddrs = source->vaddrs.items;
	size_t first = 0, count = source->vaddrs.count;

	ARRAY_EACH(range, *ranges) {
		while (first < count && vaddrs[first] < range->from)
			first++;
		for (size_t i = first; i < count && vaddrs[i] <= range->to; i++)
			if (source_map_instance(source, i))
				runs[i] = count_add(runs[i], range->count);
	}
}
