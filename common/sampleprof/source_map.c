#include "sampleprof/source_map.h"

#include "base/search.h"
#include "profile/record.h"
#include "sampleprof/discriminator.h"

enum {
	LINE_MASK = 0xffff /* lines above the function's first, and line 0, wrap around */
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

static const struct inline_instance *instance_of(struct source_map *source, struct program *program,
						 const struct scope *scope, uint64_t vaddr)
{
	const uint64_t *known = map_find(&source->instance_by_scope, (uintptr_t)scope);

	if (known)
		return source->instances.items[*known];

	const struct inline_instance *caller =
		scope->caller ? instance_of(source, program, scope->caller, vaddr) : NULL;

	if (!scope->name || (scope->caller && !caller))
		return NULL;

	bool by_symbol = !caller && program->dialect == DIALECT_GCC;
	const struct func_range *part = by_symbol ? program_part(program, vaddr) : NULL;
	struct span name = name_before_splitting(scope->name);
	struct inline_instance *instance = xmalloc(sizeof(*instance));

	*instance = (struct inline_instance){
		.caller = caller,
		.scope = scope,
		.first_line = first_line_of(program, scope),
		.function = part ? part->function : source_functions_add(&program->functions, name),
		.site_is_lost = caller && *name.end,
		.number = source->instances.count};
	if (caller && !instance->site_is_lost)
		set_site(instance, program->dialect);
	*map_insert(&source->instance_by_scope, (uintptr_t)scope) = instance->number;
	*ARRAY_PUSH(source->instances) = instance;
	return instance;
}

/* As in llvm-profgen, two functions that were inlined at one site are not told apart. */
static bool have_same_callers(const struct inline_instance *a, const struct inline_instance *b)
{
	for (; a != b && a->caller && b->caller; a = a->caller, b = b->caller)
		if (a->raw_site != b->raw_site || a->caller->function != b->caller->function)
			return false;
	return a == b || (!a->caller && !b->caller);
}

static void add_step(struct source_map *source, struct program *program, uint64_t vaddr,
		     uint8_t length)
{
	const struct scope *scope = program->debug ? debug_info_scope(program->debug, vaddr) : NULL;
	const struct inline_instance *previous =
		source->steps.count ? source->steps.items[source->steps.count - 1].instance : NULL;
	struct source_instruction step = {
		.vaddr = vaddr,
		.instance = scope ? instance_of(source, program, scope, vaddr) : NULL,
		.length = length};

	if (step.instance) {
		struct source_line line = {0};

		debug_info_line(program->debug, vaddr, &line);

		uint32_t offset = line_offset(step.instance, line.line);
		struct discriminator unpacked =
			discriminator_unpack(line.discriminator, program->dialect, scope->producer);

		step.raw_location = location_make(offset, line.discriminator);
		step.location = location_make(offset, unpacked.base);
		step.duplication = unpacked.duplication;
		step.copy = unpacked.copy;
	}
	step.starts_piece =
		!step.instance || !previous || !have_same_callers(step.instance, previous);
	*ARRAY_PUSH(source->steps) = step;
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
			 const struct counts *counts)
{
	ARRAY_EACH(part, program->parts)
		if (part->function->touched &&
		    elf_bytes_at(program->file, part->start, part->end - part->start))
			pairs_add(&source->extents, part->start, part->end - 1, 1);
	ARRAY_EACH(counter, counts->counters) {
		ARRAY_EACH(call, counter->callers)
			add_extent(source, program, *call, *call);
		ARRAY_EACH(range, counter->ranges)
			add_extent(source, program, range->from, range->to);
		ARRAY_EACH(branch, counter->branches)
			add_extent(source, program, branch->from, branch->from);
	}
	pairs_sum(&source->extents);
}

void source_map_build(struct source_map *source, struct program *program,
		      const struct counts *counts)
{
	uint64_t at = 0;

	find_extents(source, program, counts);
	ARRAY_EACH(extent, source->extents) {
		for (at = MAX(at, extent->from); at <= extent->to; at++) {
			unsigned length = instruction_map_length(program->code, at);

			if (length)
				add_step(source, program, at, (uint8_t)length);
		}
	}
}

void source_map_release(struct source_map *source)
{
	ARRAY_EACH(instance, source->instances)
		free(*instance);
	ARRAY_RELEASE(source->instances);
	ARRAY_RELEASE(source->steps);
	ARRAY_RELEASE(source->extents);
	map_release(&source->instance_by_scope);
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
void source_map_each_covered(const struct source_map *source, const pair_list *ranges,
			     step_visitor *visit, void *context)
{
	ARRAY(uint64_t) sums = {0};

	for (size_t next = 0; next < ranges->count; sums.count = 0) {
		const struct source_instruction *first =
			&source->steps.items[source_map_index(source, ranges->items[next].from)];
		const struct source_instruction *end = source->steps.items + source->steps.count,
						*start = first;

		do {
			const struct pair *range = &ranges->items[next++];

			while (start < end && start->vaddr < range->from)
				start++;
			for (const struct source_instruction *step = start;
			     step < end && step->vaddr <= range->to; step++) {
				size_t index = (size_t)(step - first);

				while (index >= sums.count)
					*ARRAY_PUSH(sums) = 0;
				sums.items[index] = count_add(sums.items[index], range->count);
			}
		} while (next < ranges->count && sums.count &&
			 ranges->items[next].from <= first[sums.count - 1].vaddr);
		for (size_t i = 0; i < sums.count; i++)
			if (first[i].instance)
				visit(context, &first[i], sums.items[i]);
	}
	ARRAY_RELEASE(sums);
}
