#include "binary/blocks.h"

#include "base/search.h"
#include "binary/jump_table.h"

/* These go on from enum mark. */
enum {
	MARKS_OF_BLOCKS = MARK_ENTRY | MARK_REFERENCED | MARK_LABEL,
	MARK_INSTRUCTION = 1 << 3,
};

struct finder {
	struct blocks *blocks;
	const struct xrefs *xrefs;
	const struct function *function;
	size_t index; /* the function's */
	uint8_t *marks;
	bool broken; /* something leads into the middle of an instruction */
};

static inline void mark(struct finder *finder, uint64_t vaddr, unsigned marks)
{
	uint8_t *at = &finder->marks[vaddr - finder->function->vaddr];

	finder->broken |= !(*at & MARK_INSTRUCTION) &&
			  !symbols_in_island(finder->xrefs->functions->symbols, vaddr);
	*at |= marks;
}

static bool is_instruction(const struct finder *finder, uint64_t vaddr)
{
	return finder->marks[vaddr - finder->function->vaddr] & MARK_INSTRUCTION;
}

static void mark_branch_targets(struct finder *finder)
{
	const struct disassembly *disassembly = &finder->blocks->disassembly;
	const struct function *function = finder->function;
	const struct instruction *end =
		disassembly->instructions.items + disassembly->instructions.count;
	uint8_t *marks = finder->marks;

	for (const struct instruction *step = disassembly->instructions.items; step < end; step++)
		marks[step->offset] = MARK_INSTRUCTION;
	ARRAY_EACH(index, disassembly->notable) {
		struct instruction *step = &disassembly->instructions.items[*index];

		if (function_holds(function, step->target) && flow_is_direct(step->flow))
			mark(finder, step->target, MARK_LABEL);
		/* A branch to the padding is what is left of __builtin_unreachable(). */
		if (step->target == function->vaddr + function->size &&
		    function->size < function->extent && flow_is_direct(step->flow))
			step->flow = FLOW_NOP;
	}
}

static void mark_entries(struct finder *finder)
{
	const struct xrefs *xrefs = finder->xrefs;
	const struct symbols *symbols = xrefs->functions->symbols;
	const struct function *function = finder->function;

	ARRAY_EACH_WITHIN(found, xrefs->marks, key, function->vaddr, function->size)
		mark(finder, found->key, (unsigned)found->item);
	for (size_t i = symbols_from(symbols, function->vaddr + 1);
	     i < symbols->list.count && function_holds(function, symbols->list.items[i].vaddr); i++)
		if (strncmp(symbols->list.items[i].name, ".L", 2) != 0)
			mark(finder, symbols->list.items[i].vaddr, MARK_ENTRY);
}

static void mark_landing_pads(struct finder *finder)
{
	const struct function *function = finder->function;
	address_list *pads = &finder->blocks->pads;

	pads->count = 0;
	if (function->lsda)
		eh_frame_landing_pads(pads, finder->xrefs->functions->file, function->lsda,
				      function->vaddr);
	ARRAY_EACH(pad, *pads)
		if (function_holds(function, *pad) && is_instruction(finder, *pad))
			mark(finder, *pad, MARK_ENTRY);
}

static void mark_table(struct finder *finder, const struct jump_table *table)
{
	const struct function *function = finder->function;
	bool is_own = table->owner == finder->index && !table->shared;
	uint64_t target;

	for (size_t i = 0; (target = jump_table_entry(finder->xrefs, table, i)); i++) {
		if (!function_holds(function, target))
			continue;
		if (!is_instruction(finder, target))
			break;
		mark(finder, target, is_own ? MARK_REFERENCED : MARK_REFERENCED | MARK_ENTRY);
	}
}

static void mark_tables(struct finder *finder)
{
	const struct xrefs *xrefs = finder->xrefs;
	uint64_t group = xrefs_group(xrefs, finder->index);

	ARRAY_EACH_EQUAL(member, xrefs->tables_by_group, key, group)
		mark_table(finder, &xrefs->tables.items[member->item]);
}

static bool table_holds(const struct xrefs *xrefs, uint64_t vaddr, uint64_t wanted)
{
	const struct jump_table *table = ARRAY_FIND(xrefs->tables, vaddr, vaddr);
	uint64_t target;

	for (size_t i = 0; table && (target = jump_table_entry(xrefs, table, i)); i++)
		if (target == wanted)
			return true;
	return false;
}

/* `first` starts the jump's block. */
static bool indirect_jump_reaches(struct finder *finder, const struct instruction *first,
				  const struct instruction *jump, uint32_t offset)
{
	const struct xrefs *xrefs = finder->xrefs;
	const struct disassembly *disassembly = &finder->blocks->disassembly;
	bool referenced = finder->marks[offset] & MARK_REFERENCED;

	if (!xrefs->arch->jump_source || (!referenced && xrefs->has_relocations))
		return referenced;
	struct jump_source source = xrefs->arch->jump_source(disassembly, first, jump);

	if (source.form == JUMP_UNKNOWN) {
		source = xrefs->arch->jump_source(disassembly, disassembly->instructions.items,
						  jump);
		if (source.form == JUMP_UNKNOWN &&
		    xrefs->arch->is_tail_call(disassembly, first, jump))
			return false;
		/* With relocations, BOLT takes such a jump to lead to all that data points at. */
		if (xrefs->has_relocations)
			return true;
		finder->blocks->is_simple = false;
	}
	return table_holds(xrefs, source.table, finder->function->vaddr + offset);
}

static bool is_inner(const struct finder *finder, const struct instruction *step, enum flow flow)
{
	return step->flow == flow && function_holds(finder->function, step->target);
}

/* A conditional jump keeps the jump that follows it in its block. So does a trap. */
static bool pairs_with(const struct finder *finder, const struct instruction *step,
		       const struct instruction *next)
{
	return is_inner(finder, next, FLOW_JUMP) &&
	       (step->flow == FLOW_TRAP || is_inner(finder, step, FLOW_CONDITIONAL));
}

static bool leads_on(struct finder *finder, const struct instruction *first,
		     const struct instruction *last)
{
	uint32_t offset = last[1].offset;
	uint64_t next = finder->function->vaddr + offset;

	if (last->flow == FLOW_INDIRECT_JUMP)
		return indirect_jump_reaches(finder, first, last, offset);
	if (last->flow == FLOW_JUMP)
		return last->target == next || (last > first && last[-1].flow == FLOW_CONDITIONAL &&
						last[-1].target == next);
	return last->flow == FLOW_CONDITIONAL || !flow_ends_block(last->flow);
}

static void cut_blocks(struct finder *finder)
{
	struct blocks *blocks = finder->blocks;
	const struct instruction *first = blocks->disassembly.instructions.items;
	const struct instruction *final = first + blocks->disassembly.instructions.count - 1;

	for (const struct instruction *step = first; step <= final; step++) {
		if (step < final && !(finder->marks[step[1].offset] & MARKS_OF_BLOCKS) &&
		    (!flow_ends_block(step->flow) || pairs_with(finder, step, step + 1)))
			continue;
		struct block block = {
			.start = first->offset,
			.last = step->offset,
			.is_entry = finder->marks[first->offset] & MARK_ENTRY,
			.ends_in_call = flow_is_call(step->flow) ||
					(step->flow == FLOW_CONDITIONAL &&
					 !function_holds(finder->function, step->target)),
			.leads_on = step < final && leads_on(finder, first, step),
		};

		*ARRAY_PUSH(blocks->list) = block;
		first = step + 1;
	}
}

void blocks_find(struct blocks *blocks, const struct xrefs *xrefs, const struct function *function)
{
	struct finder finder = {.blocks = blocks,
				.xrefs = xrefs,
				.function = function,
				.index = function_index(xrefs->functions, function)};

	blocks->list.count = 0;
	blocks->is_simple = false;
	disassembly_decode(&blocks->disassembly, xrefs->functions, function);
	if (!blocks->disassembly.instructions.count)
		return;
	ARRAY_RESERVE(blocks->marks, function->size);
	finder.marks = memset(blocks->marks.items, 0, function->size);
	blocks->is_simple = !(xrefs->traits[finder.index] & TRAIT_POINTS_INTO_ITSELF);
	mark_branch_targets(&finder);
	mark_entries(&finder);
	mark_landing_pads(&finder);
	mark_tables(&finder);
	if (finder.broken)
		blocks->is_simple = false;
	else
		cut_blocks(&finder);
}

void blocks_release(struct blocks *blocks)
{
	ARRAY_RELEASE(blocks->list);
	ARRAY_RELEASE(blocks->marks);
	ARRAY_RELEASE(blocks->pads);
	disassembly_release(&blocks->disassembly);
}

size_t blocks_up_to(const struct blocks *blocks, uint32_t offset)
{
	return ARRAY_COUNT_BELOW(blocks->list, start, offset + UINT64_C(1));
}
