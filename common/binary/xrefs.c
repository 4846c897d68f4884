#include "binary/xrefs.h"

#include "base/parallel.h"
#include "binary/dwarf/eh_frame.h"
#include "binary/jump_table.h"
#include "binary/no_return.h"
#include "binary/relocations.h"

enum {
	FUNCTIONS_PER_TASK = 128,
	RECENT_TARGETS = 4096,
};

/* What one thread has found. */
struct scanner {
	struct xrefs *xrefs;
	struct disassembly disassembly;
	address_list addresses; /* scratch */
	ARRAY(struct sort_key) marks;
	ARRAY(struct jump_table) tables;
	ARRAY(size_t) padded;		 /* the functions whose padding is referenced */
	uint64_t recent[RECENT_TARGETS]; /* by hash; most calls go to a few functions */
};

/* Something outside a function, or in it but no branch, points at `vaddr`. */
static void note_reference(struct scanner *scanner, uint64_t vaddr, enum mark mark)
{
	const struct functions *functions = scanner->xrefs->functions;
	const struct function *function = function_at(functions, vaddr);

	if (function && vaddr != function->vaddr && function_holds(function, vaddr))
		*ARRAY_PUSH(scanner->marks) = (struct sort_key){vaddr, mark};
}

static void add_trait(struct scanner *scanner, enum trait trait)
{
	struct xrefs *xrefs = scanner->xrefs;

	xrefs->traits[function_index(xrefs->functions, scanner->disassembly.function)] |= trait;
}

/* Returns false if the target tells nothing, whichever function names it. */
static bool follow_target(struct scanner *scanner, uint64_t target)
{
	const struct functions *functions = scanner->xrefs->functions;
	const struct function *source = scanner->disassembly.function;
	const struct function *function = function_at(functions, target);

	if (!function || target == function->vaddr || symbols_in_island(functions->symbols, target))
		return false;
	if (function_holds(function, target)) {
		*ARRAY_PUSH(scanner->marks) = (struct sort_key){target, MARK_ENTRY};
		if (function == source)
			add_trait(scanner, TRAIT_POINTS_INTO_ITSELF);
	} else if (!(scanner->xrefs->traits[function_index(functions, source)] &
		     TRAIT_UNDECODABLE)) {
		*ARRAY_PUSH(scanner->padded) = function_index(functions, function);
	}
	return true;
}

/*
 * Every target but those of the function's inner branches, which include one to just past its end.
 * The filter is written not to branch.
 */
static void follow_targets(struct scanner *scanner)
{
	const struct disassembly *disassembly = &scanner->disassembly;
	const struct function *function = disassembly->function;
	uint64_t start = function->vaddr, inner_size = function->size + UINT64_C(1);
	size_t count = 0;

	scanner->addresses.count = 0;
	ARRAY_RESERVE(scanner->addresses, disassembly->notable.count + 1);
	uint64_t *targets = scanner->addresses.items;

	for (size_t i = 0, notable = disassembly->notable.count; i < notable; i++) {
		const struct instruction *step =
			&disassembly->instructions.items[disassembly->notable.items[i]];

		targets[count] = step->target;
		count += (step->target != 0) &
			 ((step->target - start >= inner_size) | (step->flow == FLOW_PLAIN));
	}
	for (size_t i = 0; i < count; i++) {
		uint64_t *recent = &scanner->recent[(targets[i] >> 4) % RECENT_TARGETS];

		if (*recent != targets[i] && !follow_target(scanner, targets[i]))
			*recent = targets[i];
	}
}

static void add_table(struct scanner *scanner, size_t first, uint64_t vaddr, bool relative)
{
	struct jump_table table;

	if (!jump_table_probe(&table, scanner->xrefs, scanner->disassembly.function, vaddr,
			      relative))
		return;
	for (size_t i = first; i < scanner->tables.count; i++)
		if (scanner->tables.items[i].vaddr == vaddr)
			return;
	table.number = (uint32_t)(scanner->tables.count - first);
	*ARRAY_PUSH(scanner->tables) = table;
}

/* With relocations any mention of a relative table will do; otherwise a jump must be seen to use
 * it. */
static void find_tables(struct scanner *scanner)
{
	const struct xrefs *xrefs = scanner->xrefs;
	const struct disassembly *disassembly = &scanner->disassembly;
	bool needs_jumps = !xrefs->has_relocations || xrefs->functions->file->type != ET_DYN;
	size_t first = scanner->tables.count;

	ARRAY_EACH(index, disassembly->notable) {
		const struct instruction *step = &disassembly->instructions.items[*index];

		if (step->flow == FLOW_PLAIN && step->target && xrefs->has_relocations)
			add_table(scanner, first, step->target, true);
		if (step->flow != FLOW_INDIRECT_JUMP || !needs_jumps)
			continue;
		struct jump_source source = xrefs->arch->jump_source(
			disassembly, disassembly->instructions.items, step);

		if (source.form != JUMP_UNKNOWN)
			add_table(scanner, first, source.table, source.form == JUMP_RELATIVE);
	}
}

/* One part of a split function can have its landing pads in another. */
static void follow_landing_pads(struct scanner *scanner)
{
	const struct function *function = scanner->disassembly.function;

	scanner->addresses.count = 0;
	eh_frame_landing_pads(&scanner->addresses, scanner->xrefs->functions->file, function->lsda,
			      function->vaddr);
	ARRAY_EACH(pad, scanner->addresses)
		if (!function_holds(function, *pad))
			note_reference(scanner, *pad, MARK_ENTRY);
}

static void scan_function(struct scanner *scanner, size_t index)
{
	const struct xrefs *xrefs = scanner->xrefs;
	const struct function *function = &xrefs->functions->list.items[index];
	struct disassembly *disassembly = &scanner->disassembly;
	bool is_split = xrefs->groups[index];

	disassembly_decode(disassembly, xrefs->functions, function);
	if (disassembly_has(disassembly, FLOW_INVALID))
		add_trait(scanner, TRAIT_UNDECODABLE);
	if (disassembly_has(disassembly, FLOW_LOOP))
		add_trait(scanner, TRAIT_HAS_SHORT_LOOP);
	if (never_returns(disassembly))
		add_trait(scanner, TRAIT_NEVER_RETURNS);
	if (function_is_plt(function) || !disassembly->bytes)
		return;
	follow_targets(scanner);
	if (is_split && function->lsda)
		follow_landing_pads(scanner);
	if (xrefs->arch->jump_source &&
	    (is_split || disassembly_has(disassembly, FLOW_INDIRECT_JUMP)))
		find_tables(scanner);
	if (xrefs->arch->padding_holds_code && xrefs->arch->padding_holds_code(disassembly))
		add_trait(scanner, TRAIT_PADDING_HOLDS_CODE);
}

static void scan_some(void *scanners, size_t first, size_t end, unsigned thread)
{
	for (size_t i = first; i < end; i++)
		scan_function((struct scanner *)scanners + thread, i);
}

static void follow_pointer(void *scanner, uint64_t vaddr)
{
	note_reference(scanner, vaddr, MARK_ENTRY);
}

static bool holds_an_address(const struct arch *arch, uint32_t type)
{
	for (size_t i = 0; i < COUNT_OF(arch->address_types); i++)
		if (type == arch->address_types[i])
			return true;
	return false;
}

static void follow_relocations(struct scanner *scanner, enum relocation_set set)
{
	const struct functions *functions = scanner->xrefs->functions;
	const struct elf_file *file = elf_file_unstripped(functions->file);
	struct elf_table symbols = elf_table_open(file, elf_section_typed(file, SHT_SYMTAB));
	struct relocation_walk walk = relocations_of(file, set);
	struct elf_relocation relocation;

	while (relocation_next(&walk, &relocation)) {
		if (!holds_an_address(scanner->xrefs->arch, relocation.type))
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
			note_reference(scanner, vaddr, MARK_REFERENCED);
		else if (!function_holds(function, relocation.vaddr))
			note_reference(scanner, vaddr, MARK_ENTRY);
		else if (scanner->xrefs->arch->splits_addresses)
			note_reference(scanner, vaddr, MARK_LABEL);
		else {
			scanner->disassembly.function = function;
			follow_target(scanner, vaddr);
		}
	}
}

static void gather(struct xrefs *xrefs, struct scanner *scanner)
{
	ARRAY_APPEND(xrefs->marks, scanner->marks);
	ARRAY_APPEND(xrefs->tables, scanner->tables);
	ARRAY_EACH(index, scanner->padded)
		xrefs->traits[*index] |= TRAIT_PADDING_REFERENCED;
	disassembly_release(&scanner->disassembly);
	ARRAY_RELEASE(scanner->addresses);
	ARRAY_RELEASE(scanner->marks);
	ARRAY_RELEASE(scanner->tables);
	ARRAY_RELEASE(scanner->padded);
}

void xrefs_init(struct xrefs *xrefs, const struct functions *functions)
{
	const struct elf_file *file = functions->file;
	size_t count = functions->list.count;
	unsigned width = parallel_width();
	struct scanner *scanners = xcalloc(width, sizeof(*scanners));

	*xrefs = (struct xrefs){
		.functions = functions,
		.arch = arch_of(file),
		/* BOLT leaves a kernel's relocations alone. */
		.has_relocations = elf_section_named(elf_file_unstripped(file), ".rela.text") &&
				   !elf_is_kernel(file),
		.groups = fragment_groups_find(functions),
		.traits = xcalloc(count, sizeof(*xrefs->traits)),
	};
	for (size_t i = 0; i < count; i++)
		if (xrefs->groups[i])
			*ARRAY_PUSH(xrefs->fragments) = (struct sort_key){xrefs->groups[i], i};
	sort_keys(xrefs->fragments.items, xrefs->fragments.count);
	for (unsigned i = 0; i < width; i++)
		scanners[i].xrefs = xrefs;
	parallel_ranges(count, FUNCTIONS_PER_TASK, scan_some, scanners);
	relocations_each_pointer(file, follow_pointer, scanners);
	/* Position-independent code holds no other addresses, unless it splits them. */
	if (xrefs->has_relocations && (file->type != ET_DYN || xrefs->arch->splits_addresses)) {
		follow_relocations(scanners, RELOCATIONS_IN_CODE);
		follow_relocations(scanners, RELOCATIONS_IN_DATA);
	}
	for (unsigned i = 0; i < width; i++)
		gather(xrefs, &scanners[i]);
	free(scanners);
	sort_keys(xrefs->marks.items, xrefs->marks.count);
	jump_tables_settle(xrefs);
}

void xrefs_release(struct xrefs *xrefs)
{
	free(xrefs->groups);
	free(xrefs->traits);
	ARRAY_RELEASE(xrefs->marks);
	ARRAY_RELEASE(xrefs->tables);
	ARRAY_RELEASE(xrefs->tables_by_group);
	ARRAY_RELEASE(xrefs->fragments);
}
