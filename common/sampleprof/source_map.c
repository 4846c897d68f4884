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

/* A kernel has ten instances to a name, and the name's address is quicker to look up. */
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
	const struct source_place *places = source->places.items;

	debug_info_locate(program->debug, &source->vaddrs, source->places.items);

	size_t most = debug_info_scope_count(program->debug);

	source->by_scope = xcalloc(most, sizeof(const struct inline_instance *));
	ARRAY_RESERVE(source->instances, most); /* they point at each other */
	for (size_t i = 0; i < source->vaddrs.count; i++)
		if (places[i].scope && (!i || places[i].scope != places[i - 1].scope))
			instance_of(source, program, places[i].scope, source->vaddrs.items[i]);
}

static void locate_step(struct source_instruction *step, const struct source_map *source,
			struct source_place place, enum dialect dialect)
{
	step->instance =
		place.scope ? source->by_scope[debug_info_scope_number(place.scope)] : NULL;
	if (!step->instance)
		return;

	uint32_t offset = line_offset(step->instance, place.line);
	struct discriminator unpacked =
		discriminator_unpack(place.discriminator, dialect, place.scope->producer);

	step->raw_location = location_make(offset, place.discriminator);
	step->location = location_make(offset, unpacked.base);
	step->duplication = unpacked.duplication;
	step->copy = unpacked.copy;
}

struct filling {
	struct source_map *source;
	const struct program *program;
};

static void fill_some(void *context, size_t task, unsigned thread)
{
	const struct filling *job = context;
	const struct source_map *source = job->source;
	size_t end = MIN((task + 1) * STEPS_PER_TASK, source->steps.count);

	(void)thread;
	for (size_t i = task * STEPS_PER_TASK; i < end; i++) {
		struct source_instruction *step = &source->steps.items[i];
		uint64_t vaddr = source->vaddrs.items[i];

		*step = (struct source_instruction){
			.vaddr = vaddr,
			.length = (uint8_t)instruction_map_length(job->program->code, vaddr)};
		if (job->program->debug)
			locate_step(step, source, source->places.items[i], job->program->dialect);
	}
}

/* Nearly all lie in a touched function, which is listed whole. */
static void add_extent(struct source_map *source, const struct program *program, uint64_t first,
		       uint64_t last)
{
	const struct func_range *part = program_part(program, first);

	if (first != EXTERNAL_ADDRESS && (!part || !part->function->touched || last >= part->end))
		pairs_add(&source->extents, first, last, 1);
}

static void find_extents(struct source_map *source, const struct program *program,
			 const struct sample_counter *whole)
{
	ARRAY_EACH(part, program->parts)
		if (part->function->touched &&
		    elf_bytes_at(program->file, part->start, part->end - part->start))
			pairs_add(&source->extents, part->start, part->end - 1, 1);
	ARRAY_EACH(call, whole->callers)
		add_extent(source, program, *call, *call);
	ARRAY_EACH(range, whole->ranges)
		add_extent(source, program, range->from, range->to);
	ARRAY_EACH(branch, whole->branches)
		add_extent(source, program, branch->from, branch->from);
	pairs_sum(&source->extents);
}

static void release_scaffolding(struct source_map *source)
{
	ARRAY_RELEASE(source->extents);
	ARRAY_RELEASE(source->vaddrs);
	ARRAY_RELEASE(source->places);
	free(source->by_scope);
	source->by_scope = NULL;
	map_release(&source->function_by_name);
}

void source_map_build(struct source_map *source, struct program *program,
		      const struct counts *counts)
{
	uint64_t unlisted = 0;

	find_extents(source, program, counts_whole(counts));
	ARRAY_EACH(extent, source->extents) {
		instruction_map_list(program->code, MAX(unlisted, extent->from), extent->to,
				     &source->vaddrs);
		unlisted = MAX(unlisted, extent->to + 1);
	}

	size_t count = source->vaddrs.count;

	ARRAY_RESERVE(source->places, count);
	if (program->debug)
		find_instances(source, program);
	ARRAY_RESERVE(source->steps, count);
	source->steps.count = count;
	parallel_for((count + STEPS_PER_TASK - 1) / STEPS_PER_TASK, fill_some,
		     &(struct filling){source, program});
	release_scaffolding(source);
}

void source_map_release(struct source_map *source)
{
	ARRAY_RELEASE(source->instances);
	ARRAY_RELEASE(source->steps);
	release_scaffolding(source);
}

size_t source_map_index(const struct source_map *source, uint64_t vaddr)
{
	return ARRAY_COUNT_BELOW(source->steps, vaddr, vaddr);
}

const struct source_instruction *source_map_located(const struct source_map *source, uint64_t vaddr)
{
	const struct source_instruction *step = ARRAY_FIND(source->steps, vaddr, vaddr);

	return step && step->instance ? step : NULL;
}

/* Ranges are short, so adding each to its steps beats a sweep over their ends. */
void source_map_add_runs(const struct source_map *source, const pair_list *ranges, uint64_t *runs)
{
	const struct source_instruction *steps = source->steps.items;
	size_t first = 0;

	ARRAY_EACH(range, *ranges) {
		while (first < source->steps.count && steps[first].vaddr < range->from)
			first++;
		for (size_t i = first; i < source->steps.count && steps[i].vaddr <= range->to; i++)
			if (steps[i].instance)
				runs[i] = count_add(runs[i], range->count);
	}
}
