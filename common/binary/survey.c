#include "binary/survey.h"

#include "base/parallel.h"
#include "binary/eh_frame.h"
#include "binary/families.h"
#include "binary/jump_table.h"
#include "binary/relocations.h"
#include "binary/x86_jump.h"

enum {
	FUNCTIONS_PER_TASK = 128,
	RECENT_TARGETS = 4096,
	INT3 = 0xcc,
};

/* What one thread has found. */
struct surveyor {
	struct survey *survey;
	struct listing listing;
	address_list addresses; /* scratch */
	ARRAY(struct sort_key) marks;
	ARRAY(struct jump_table) tables;
	ARRAY(size_t) trimmed;
	uint64_t recent[RECENT_TARGETS]; /* by hash; most calls go to a few functions */
};

/* Something outside a function, or in it but no branch, points at `vaddr`. */
static void note_reference(struct surveyor *surveyor, uint64_t vaddr, enum mark mark)
{
	const struct functions *functions = surveyor->survey->functions;
	const struct function *function = function_at(functions, vaddr);

	if (function && vaddr != function->vaddr && function_holds(function, vaddr))
		*ARRAY_PUSH(surveyor->marks) = (struct sort_key){vaddr, mark};
}

static void add_trait(struct surveyor *surveyor, enum trait trait)
{
	struct survey *survey = surveyor->survey;

	survey->traits[function_index(survey->functions, surveyor->listing.function)] |= trait;
}

/* Returns false if the target tells nothing, whichever function names it. */
static bool follow_target(struct surveyor *surveyor, uint64_t target)
{
	const struct functions *functions = surveyor->survey->functions;
	const struct function *source = surveyor->listing.function;
	const struct function *function = function_at(functions, target);

	if (!function || target == function->vaddr ||
	    symbols_in_island(&functions->symbols, target))
		return false;
	if (function_holds(function, target)) {
		*ARRAY_PUSH(surveyor->marks) = (struct sort_key){target, MARK_ENTRY};
		if (function == source)
			add_trait(surveyor, TRAIT_UNRULY);
	} else if (target != source->vaddr + source->size) {
		*ARRAY_PUSH(surveyor->trimmed) = function_index(functions, function);
	}
	return true;
}

/* Every target but those of the function's inner branches. The filter is written not to branch. */
static void follow_targets(struct surveyor *surveyor)
{
	const struct listing *listing = &surveyor->listing;
	uint64_t start = listing->function->vaddr, size = listing->function->size;
	size_t count = 0;

	surveyor->addresses.count = 0;
	ARRAY_RESERVE(surveyor->addresses, listing->notable.count + 1);
	uint64_t *targets = surveyor->addresses.items;

	for (size_t i = 0, notable = listing->notable.count; i < notable; i++) {
		const struct instruction *step = &listing->steps.items[listing->notable.items[i]];

		targets[count] = step->target;
		count += (step->target != 0) &
			 ((step->target - start >= size) | (step->flow == FLOW_PLAIN));
	}
	for (size_t i = 0; i < count; i++) {
		uint64_t *recent = &surveyor->recent[(targets[i] >> 4) % RECENT_TARGETS];

		if (*recent != targets[i] && !follow_target(surveyor, targets[i]))
			*recent = targets[i];
	}
}

static void add_table(struct surveyor *surveyor, size_t first, uint64_t vaddr, bool relative)
{
	struct jump_table table;

	if (!jump_table_probe(&table, surveyor->survey, surveyor->listing.function, vaddr,
			      relative))
		return;
	for (size_t i = first; i < surveyor->tables.count; i++)
		if (surveyor->tables.items[i].vaddr == vaddr)
			return;
	table.number = (uint32_t)(surveyor->tables.count - first);
	*ARRAY_PUSH(surveyor->tables) = table;
}

/* With relocations any mention of a relative table will do; otherwise a jump must be seen to use
 * it. */
static void find_tables(struct surveyor *surveyor)
{
	const struct survey *survey = surveyor->survey;
	const struct listing *listing = &surveyor->listing;
	bool needs_jumps = !survey->has_relocations || survey->functions->file->type != ET_DYN;
	size_t first = surveyor->tables.count;

	ARRAY_EACH(index, listing->notable) {
		const struct instruction *step = &listing->steps.items[*index];

		if (step->flow == FLOW_PLAIN && step->target && survey->has_relocations)
			add_table(surveyor, first, step->target, true);
		if (step->flow != FLOW_INDIRECT_JUMP || !needs_jumps)
			continue;
		struct jump_source source = x86_jump_source(listing, listing->steps.items, step);

		if (source.form != JUMP_UNKNOWN)
			add_table(surveyor, first, source.table, source.form == JUMP_RELATIVE);
	}
}

/* Zeros, nops, int3, and jumps within the padding. */
static bool padding_is_idle(const struct listing *listing)
{
	const struct function *function = listing->function;

	for (uint32_t offset = function->size; offset < function->extent;) {
		if (listing->bytes[offset] == 0 || listing->bytes[offset] == INT3) {
			offset++;
			continue;
		}
		uint64_t vaddr = function->vaddr + offset;
		struct instruction step = instruction_decode(EM_X86_64, listing->bytes + offset,
							     function->extent - offset, vaddr);

		if (step.flow != FLOW_NOP && (step.flow != FLOW_JUMP ||
					      step.target - vaddr - 1 >= function->extent - offset))
			return false;
		offset += step.length;
	}
	return true;
}

/* One part of a split function can have its landing pads in another. */
static void follow_landing_pads(struct surveyor *surveyor)
{
	const struct function *function = surveyor->listing.function;

	surveyor->addresses.count = 0;
	eh_frame_landing_pads(&surveyor->addresses, surveyor->survey->functions->file,
			      function->lsda, function->vaddr);
	ARRAY_EACH(pad, surveyor->addresses)
		if (!function_holds(function, *pad))
			note_reference(surveyor, *pad, MARK_ENTRY);
}

static void survey_function(struct surveyor *surveyor, size_t index)
{
	const struct survey *survey = surveyor->survey;
	const struct function *function = &survey->functions->list.items[index];
	struct listing *listing = &surveyor->listing;
	bool is_split = survey->families[index];

	listing_decode(listing, survey->functions, function);
	if (function_is_plt(function) || function->overlaps || listing_has(listing, FLOW_INVALID) ||
	    listing_has(listing, FLOW_LOOP) || (is_split && !survey->has_relocations))
		add_trait(surveyor, TRAIT_OPAQUE);
	if (function_is_plt(function) || !listing->bytes)
		return;
	follow_targets(surveyor);
	if (is_split && function->lsda)
		follow_landing_pads(surveyor);
	if (survey->functions->file->machine != EM_X86_64)
		return;
	if (is_split || listing_has(listing, FLOW_INDIRECT_JUMP))
		find_tables(surveyor);
	if (!padding_is_idle(listing))
		add_trait(surveyor, survey->has_relocations ? TRAIT_OPAQUE : TRAIT_TRIMMED);
}

static void survey_some(void *context, size_t task, unsigned thread)
{
	struct surveyor *surveyor = (struct surveyor *)context + thread;
	size_t count = surveyor->survey->functions->list.count;

	for (size_t i = task * FUNCTIONS_PER_TASK; i < MIN(count, (task + 1) * FUNCTIONS_PER_TASK);
	     i++)
		survey_function(surveyor, i);
}

static void follow_pointer(void *surveyor, uint64_t vaddr)
{
	note_reference(surveyor, vaddr, MARK_ENTRY);
}

static bool holds_an_address(uint16_t machine, uint32_t type)
{
	if (machine == EM_X86_64)
		return type == R_X86_64_64 || type == R_X86_64_32 || type == R_X86_64_32S;
	return type == R_AARCH64_ABS64 || type == R_AARCH64_PREL32 ||
	       type == R_AARCH64_ADD_ABS_LO12_NC;
}

static void follow_relocations(struct surveyor *surveyor, enum relocation_set set)
{
	const struct functions *functions = surveyor->survey->functions;
	const struct elf_file *file = elf_file_unstripped(functions->file);
	struct elf_table symbols = elf_table_open(file, elf_section_typed(file, SHT_SYMTAB));
	struct relocation_walk walk = relocations_kept(file, set);
	struct elf_relocation relocation;

	while (relocation_next(&walk, &relocation)) {
		if (!holds_an_address(file->machine, relocation.type))
			continue;
		struct elf_symbol symbol = elf_symbol_at(&symbols, relocation.symbol);
		uint64_t vaddr = symbol.vaddr + (uint64_t)relocation.addend;
		const struct function *function = function_at(functions, vaddr);

		/* An offset from an array or another function that happens to land here. */
		if (!function ||
		    (symbol.type != STT_SECTION && !function_holds(function, symbol.vaddr)))
			continue;
		if (symbol.section >= file->sections.count ||
		    !(file->sections.items[symbol.section].flags & SHF_EXECINSTR))
			continue;
		if (set == RELOCATIONS_IN_DATA)
			note_reference(surveyor, vaddr, MARK_REFERENCED);
		else if (!function_holds(function, relocation.vaddr))
			note_reference(surveyor, vaddr, MARK_ENTRY);
		else if (file->machine == EM_AARCH64)
			note_reference(surveyor, vaddr, MARK_LABEL);
		else {
			surveyor->listing.function = function;
			follow_target(surveyor, vaddr);
		}
	}
}

static void gather(struct survey *survey, struct surveyor *surveyor)
{
	ARRAY_EACH(mark, surveyor->marks)
		*ARRAY_PUSH(survey->marks) = *mark;
	ARRAY_EACH(table, surveyor->tables)
		*ARRAY_PUSH(survey->tables) = *table;
	ARRAY_EACH(index, surveyor->trimmed)
		survey->traits[*index] |= TRAIT_TRIMMED;
	listing_release(&surveyor->listing);
	ARRAY_RELEASE(surveyor->addresses);
	ARRAY_RELEASE(surveyor->marks);
	ARRAY_RELEASE(surveyor->tables);
	ARRAY_RELEASE(surveyor->trimmed);
}

void survey_take(struct survey *survey, const struct functions *functions)
{
	const struct elf_file *file = functions->file;
	size_t count = functions->list.count;
	unsigned width = parallel_width();
	struct surveyor *surveyors = xcalloc(width, sizeof(*surveyors));

	*survey = (struct survey){
		.functions = functions,
		/* BOLT leaves a kernel's relocations alone. */
		.has_relocations = elf_section_named(elf_file_unstripped(file), ".rela.text") &&
				   !elf_is_kernel(file),
		.families = families_find(functions),
		.traits = xcalloc(count, sizeof(*survey->traits)),
	};
	for (unsigned i = 0; i < width; i++)
		surveyors[i].survey = survey;
	parallel_for((count + FUNCTIONS_PER_TASK - 1) / FUNCTIONS_PER_TASK, survey_some, surveyors);
	relocations_each_pointer(file, follow_pointer, surveyors);
	/* In a position-independent x86 file, those pointers are the only absolute addresses. */
	if (survey->has_relocations && (file->type != ET_DYN || file->machine != EM_X86_64)) {
		follow_relocations(surveyors, RELOCATIONS_IN_CODE);
		follow_relocations(surveyors, RELOCATIONS_IN_DATA);
	}
	for (unsigned i = 0; i < width; i++)
		gather(survey, &surveyors[i]);
	free(surveyors);
	sort_keys(survey->marks.items, survey->marks.count);
	jump_tables_settle(survey);
}

void survey_release(struct survey *survey)
{
	free(survey->families);
	free(survey->traits);
	ARRAY_RELEASE(survey->marks);
	ARRAY_RELEASE(survey->tables);
	ARRAY_RELEASE(survey->tables_by_kin);
}

const struct function *survey_function_at(const struct survey *survey, uint64_t vaddr)
{
	const struct function *function = function_at(survey->functions, vaddr);

	if (function && !function_holds(function, vaddr) &&
	    survey->traits[function_index(survey->functions, function)] & TRAIT_TRIMMED)
		return NULL;
	return function;
}
