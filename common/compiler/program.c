#include "compiler/program.h"

#include "base/search.h"

const struct elf_section *program_probe_section(const struct elf_file *file, const char *name)
{
	const struct elf_section *section = elf_section_named(file, name);

	if (!section || !section->bytes)
		section = elf_section_named(elf_file_unstripped(file), name);
	return section && section->bytes ? section : NULL;
}

enum dialect program_dialect(const struct elf_file *file, bool ignore_probes)
{
	uint64_t vaddr;

	if (!ignore_probes && program_probe_section(file, ".pseudo_probe") &&
	    program_probe_section(file, ".pseudo_probe_desc"))
		return DIALECT_PROBES;
	return elf_symbol_vaddr(file, "__llvm_fs_discriminator__", &vaddr) ? DIALECT_FLOW_SENSITIVE
									   : DIALECT_LINES;
}

void program_init(struct program *program, const struct elf_file *file, enum dialect dialect)
{
	program->file = file;
	program->dialect = dialect;
	sweep_init(&program->code, file);
}

void program_open_dwarf(struct program *program)
{
	if (!program->debug &&
	    (program->dialect != DIALECT_PROBES || debug_info_present(program->file)))
		program->debug = debug_info_open(program->file);
}

void program_release(struct program *program)
{
	sweep_release(&program->code);
	debug_info_close(program->debug);
	routines_release(&program->routines);
	ARRAY_RELEASE(program->parts);
	map_release(&program->stems);
}

/* Of several that start at one address, the first counts. */
static const struct part *find_part(const struct part *parts, size_t count, uint64_t vaddr)
{
	size_t rank = count ? count_below(&parts->start, count, sizeof(*parts), vaddr + 1) : 0;

	while (rank > 1 && parts[rank - 2].start == parts[rank - 1].start)
		rank--;
	return rank && vaddr < parts[rank - 1].end ? &parts[rank - 1] : NULL;
}

const struct part *program_part(const struct program *program, uint64_t vaddr)
{
	return find_part(program->parts.items, program->parts.count, vaddr);
}

const struct routine *program_callee(const struct program *program, uint64_t vaddr)
{
	const struct part *part = program_part(program, vaddr);

	return part && part->start == vaddr ? part->callee : NULL;
}

/* What precedes a .cold, an .isra.0 or the like. */
static struct span stem_of(const char *name)
{
	return (struct span){name, strchrnul(name + (*name == '.'), '.')};
}

static uint64_t stem_hash(const char *name)
{
	struct span stem = stem_of(name);

	return hash_bytes(stem.at, span_length(stem));
}

enum role {
	ROLE_RANGE_START,
	ROLE_BRANCH_END,
	ROLE_CALLER,
};

static void each_address(struct program *program, const struct counts *counts,
			 void (*visit)(struct program *program, uint64_t vaddr, enum role role))
{
	ARRAY_EACH(activity, counts->activities) {
		ARRAY_EACH(call, activity->callers)
			visit(program, *call, ROLE_CALLER);
		ARRAY_EACH(range, activity->ranges)
			visit(program, range->from, ROLE_RANGE_START);
		ARRAY_EACH(branch, activity->branches) {
			visit(program, branch->from, ROLE_BRANCH_END);
			visit(program, branch->to, ROLE_BRANCH_END);
		}
	}
}

static void index_unit(struct program *program, uint64_t vaddr, enum role role)
{
	const struct function_part *part = debug_info_part(program->debug, vaddr);

	(void)role;
	if (part && part != program->last_indexed)
		map_insert(&program->stems, stem_hash(part->name));
	program->last_indexed = part;
}

/* Static functions of one name are one routine. Their symbols lead to the units without samples. */
static void index_units(struct program *program, const struct counts *counts)
{
	each_address(program, counts, index_unit);
	ARRAY_EACH(symbol, program->code.symbols.list)
		if (symbol->type == STT_FUNC && map_find(&program->stems, stem_hash(symbol->name)))
			debug_info_part(program->debug, symbol->vaddr);
}

static void add_part(struct program *program, uint64_t start, uint64_t end, struct span name)
{
	struct part part = {start, end, routines_add(&program->routines, name),
			    .order = program->parts.count};

	part.routine->part_count++;
	*ARRAY_PUSH(program->parts) = part;
}

/* The symbols in a stretch of code run from the returned one up to `*past`. */
static const struct symbol *symbols_within(const struct program *program, uint64_t start,
					   uint64_t end, const struct symbol **past)
{
	const struct symbols *symbols = &program->code.symbols;

	*past = symbols->list.items + symbols_from(symbols, end);
	return symbols->list.items + symbols_from(symbols, start);
}

/* GCC looks a function up by its symbol, of which its DWARF is silent for a static one in C++. */
static struct span gcc_name(const struct program *program, const struct function_part *part)
{
	const struct symbol *past,
		*first = symbols_within(program, part->start, part->start + 1, &past);

	for (const struct symbol *symbol = first; symbol != past; symbol++)
		if (span_is(stem_of(symbol->name), part->name))
			return span_of(part->name);
	return first != past && first->type == STT_FUNC ? stem_of(first->name)
							: span_of(part->name);
}

static void add_dwarf_part(void *context, const struct function_part *part)
{
	struct program *program = context;

	add_part(program, part->start, part->end,
		 program->dialect == DIALECT_GCC ? gcc_name(program, part) : span_of(part->name));
}

static int compare_parts(const void *left, const void *right)
{
	const struct part *a = left, *b = right;

	return a->start != b->start ? COMPARE(a->start, b->start) : COMPARE(a->order, b->order);
}

/* Probes need no DWARF, so symbols stand in for it. */
static void add_symbol_parts(struct program *program)
{
	size_t from_dwarf = program->parts.count;
	uint64_t last = 0;

	ARRAY_EACH(symbol, program->code.symbols.list) {
		if (symbol->type != STT_FUNC || !symbol->size || symbol->vaddr == last)
			continue;
		last = symbol->vaddr;
		if (!find_part(program->parts.items, from_dwarf, last))
			add_part(program, last, last + symbol->size, name_of_owner(symbol->name));
	}
	ARRAY_SORT(program->parts, compare_parts);
}

static bool is_entry(const struct program *program, const struct part *part)
{
	const struct symbol *past, *symbol = symbols_within(program, part->start, part->end, &past);

	if (!program->code.symbols.list.count)
		return part->routine->part_count == 1;
	if (program->dialect == DIALECT_GCC)
		return symbol != past && !strstr(symbol->name, ".cold");
	for (; symbol != past; symbol++)
		if (part->routine->part_count == 1 ||
		    span_is(name_trimmed(span_of(symbol->name)), part->routine->name))
			return true;
	return false;
}

static void mark_routine(struct program *program, uint64_t vaddr, enum role role)
{
	const struct part *part = program_part(program, vaddr);

	if (!part)
		return;
	part->routine->ran |= role == ROLE_RANGE_START;
	/* A caller's line is in DWARF, but its probe has to be decoded with the rest. */
	part->routine->touched |= role != ROLE_CALLER || program->dialect == DIALECT_PROBES;
}

void program_find_parts(struct program *program, const struct counts *counts)
{
	program_open_dwarf(program);
	if (program->debug) {
		index_units(program, counts);
		debug_info_each_part(program->debug, add_dwarf_part, program);
	}
	ARRAY_SORT(program->parts, compare_parts);
	if (program->dialect == DIALECT_PROBES)
		add_symbol_parts(program);
	each_address(program, counts, mark_routine);
	ARRAY_EACH(part, program->parts)
		if (part->routine->touched && is_entry(program, part))
			part->callee = routines_add(&program->routines,
						    name_trimmed(span_of(part->routine->name)));
}
