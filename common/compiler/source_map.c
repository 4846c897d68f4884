#include "compiler/source_map.h"

#include "base/search.h"

enum {
	LINE_MASK = 0xffff, /* lines above the function's first, and line 0, wrap around */
	PROBE_HAS_BASE = 1 << 28,
};

/*
 * LLVM packs fields into a discriminator from bit 0: the base, then the duplication. A field is a
 * lone 1 for zero; or a 0, five bits and a flag; and after a set flag, seven higher bits.
 */
static uint32_t take_field(uint32_t *packed)
{
	uint32_t bits = *packed, low = bits >> 1 & 0x1f;

	*packed >>= bits & 1 ? 1 : bits & 0x40 ? 14 : 7;
	if (bits & 1)
		return 0;
	return bits & 0x40 ? low | (bits >> 7 & 0x7f) << 5 : low;
}

uint32_t discriminator_probe(uint32_t raw)
{
	return raw >> 3 & (raw & PROBE_HAS_BASE ? 0x1fff : 0xffff);
}

static uint32_t base_of(uint32_t raw, enum dialect dialect)
{
	if (dialect == DIALECT_FLOW_SENSITIVE)
		return raw;
	if (dialect == DIALECT_GCC)
		return raw & 0xffff;
	if ((raw & 7) == 7 && raw > 7)
		return raw & PROBE_HAS_BASE ? raw >> 16 & 7 : discriminator_probe(raw);
	return take_field(&raw);
}

static uint16_t duplication_of(uint32_t raw, enum dialect dialect)
{
	if (dialect == DIALECT_FLOW_SENSITIVE || dialect == DIALECT_GCC)
		return 1;
	take_field(&raw);
	uint32_t duplication = take_field(&raw);

	return (uint16_t)MAX(duplication, 1);
}

static uint64_t raw_location(const struct scope *scope, uint32_t line, uint32_t discriminator)
{
	return location_make((line - scope->first_line) & LINE_MASK, discriminator);
}

static uint64_t base_location(uint64_t raw, enum dialect dialect)
{
	return location_make(location_line(raw), base_of(location_discriminator(raw), dialect));
}

static const struct copy *copy_of(struct source_map *source, struct program *program,
				  const struct scope *scope, uint64_t vaddr)
{
	const uint64_t *known = map_find(&source->copy_by_scope, (uintptr_t)scope);

	if (known)
		return source->copies.items[*known];

	const struct copy *caller =
		scope->caller ? copy_of(source, program, scope->caller, vaddr) : NULL;

	if (!scope->name || (scope->caller && !caller))
		return NULL;

	bool by_symbol = !caller && program->dialect == DIALECT_GCC;
	const struct part *part = by_symbol ? program_part(program, vaddr) : NULL;
	struct copy *copy = xmalloc(sizeof(*copy));

	*copy = (struct copy){caller,
			      part ? part->routine
				   : routines_add(&program->routines, span_of(scope->name)),
			      .number = source->copies.count};
	if (caller) {
		copy->raw_site =
			raw_location(scope->caller, scope->call_line, scope->call_discriminator);
		copy->site = base_location(copy->raw_site, program->dialect);
	}
	*map_insert(&source->copy_by_scope, (uintptr_t)scope) = copy->number;
	*ARRAY_PUSH(source->copies) = copy;
	return copy;
}

/* As in llvm-profgen, two routines that were inlined at one site are not told apart. */
static bool have_same_callers(const struct copy *a, const struct copy *b)
{
	for (; a != b && a->caller && b->caller; a = a->caller, b = b->caller)
		if (a->raw_site != b->raw_site || a->caller->routine != b->caller->routine)
			return false;
	return a == b || (!a->caller && !b->caller);
}

static void add_step(struct source_map *source, struct program *program, uint64_t vaddr,
		     uint8_t length)
{
	const struct scope *scope = program->debug ? debug_info_scope(program->debug, vaddr) : NULL;
	const struct copy *previous =
		source->steps.count ? source->steps.items[source->steps.count - 1].copy : NULL;
	struct step step = {vaddr, scope ? copy_of(source, program, scope, vaddr) : NULL,
			    .length = length};

	if (step.copy) {
		struct source_line line = {0};

		debug_info_line(program->debug, vaddr, &line);
		step.raw_location = raw_location(scope, line.line, line.discriminator);
		step.location = base_location(step.raw_location, program->dialect);
		step.duplication = duplication_of(line.discriminator, program->dialect);
	}
	step.starts_piece = !step.copy || !previous || !have_same_callers(step.copy, previous);
	*ARRAY_PUSH(source->steps) = step;
}

/* Nearly all lie in a touched routine, which is listed whole. */
static void add_extent(struct source_map *source, const struct program *program, uint64_t first,
		       uint64_t last)
{
	const struct part *part = program_part(program, first);

	if (first != OUTSIDE && (!part || !part->routine->touched || last >= part->end))
		*ARRAY_PUSH(source->extents) = (struct pair){first, last};
}

static void find_extents(struct source_map *source, const struct program *program,
			 const struct counts *counts)
{
	ARRAY_EACH(part, program->parts)
		if (part->routine->touched &&
		    elf_bytes_at(program->file, part->start, part->end - part->start))
			*ARRAY_PUSH(source->extents) = (struct pair){part->start, part->end - 1};
	ARRAY_EACH(activity, counts->activities) {
		ARRAY_EACH(call, activity->callers)
			add_extent(source, program, *call, *call);
		ARRAY_EACH(range, activity->ranges)
			add_extent(source, program, range->from, range->to);
		ARRAY_EACH(branch, activity->branches)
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
			unsigned mark = sweep_mark(&program->code, at);

			if (mark)
				add_step(source, program, at, mark & MARK_LENGTH);
		}
	}
}

void source_map_release(struct source_map *source)
{
	ARRAY_EACH(copy, source->copies)
		free(*copy);
	ARRAY_RELEASE(source->copies);
	ARRAY_RELEASE(source->steps);
	ARRAY_RELEASE(source->extents);
	map_release(&source->copy_by_scope);
}

size_t source_map_index(const struct source_map *source, uint64_t vaddr)
{
	return ARRAY_COUNT_BELOW(source->steps, vaddr, vaddr);
}

const struct step *source_map_placed(const struct source_map *source, uint64_t vaddr)
{
	const struct step *step = ARRAY_FLOOR(source->steps, vaddr, vaddr);

	return step && step->vaddr == vaddr && step->copy ? step : NULL;
}
