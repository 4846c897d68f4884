#include "sampleprof/program.h"

#include "base/search.h"
#include "base/sort.h"
#include "binary/symbol_name.h"

static bool has_section(const struct elf_file *file, const char *name)
{
	const struct elf_section *section = elf_section_of_either(file, name);

	return section && section->bytes;
}

enum dialect program_dialect(const struct elf_file *file, bool ignore_probes)
{
	uint64_t vaddr;

	if (!ignore_probes && has_section(file, ".pseudo_probe") &&
	    has_section(file, ".pseudo_probe_desc"))
		return DIALECT_PROBES;
	return elf_symbol_vaddr(file, "__llvm_fs_discriminator__", &vaddr) ? DIALECT_FLOW_SENSITIVE
									   : DIALECT_LINES;
}

void program_init(struct program *program, struct binary *binary, enum dialect dialect)
{
	*program = (struct program){
		.binary = binary,
		.file = &binary->file,
		.code = binary_instructions(binary),
		.symbols = binary_symbols(binary),
		.dialect = dialect,
	};
}

void program_open_dwarf(struct program *program)
{
	if (program->dialect != DIALECT_PROBES || debug_info_present(program->file))
		program->debug = binary_dwarf(program->binary);
}

void program_release(struct program *program)
{
	source_functions_release(&program->functions);
	ARRAY_RELEASE(program->parts);
	ARRAY_RELEASE(program->wanted);
	map_release(&program->stems);
}

/* Of several that start at one address, the first counts. */
static const struct func_range *find_part(const struct func_range *parts, size_t count,
					  uint64_t vaddr)
{
	size_t rank = count ? count_below(&parts->start, count, sizeof(*parts), vaddr + 1) : 0;

	while (rank > 1 && parts[rank - 2].start == parts[rank - 1].start)
		rank--;
	return rank && vaddr < parts[rank - 1].end ? &parts[rank - 1] : NULL;
}

const struct func_range *program_part(const struct program *program, uint64_t vaddr)
{
	return find_part(program->parts.items, program->parts.count, vaddr);
}

const struct func_range *program_part_near(const struct program *program,
					   const struct func_range **near, uint64_t vaddr)
{
	const struct func_range *part = *near;
	bool is_inside = part && vaddr >= part->start && vaddr < part->end;
	bool has_next = part && part + 1 < program->parts.items + program->parts.count;

	if (!is_inside || (has_next && vaddr >= part[1].start))
		*near = program_part(program, vaddr);
	return *near;
}

const struct source_function *program_callee(const struct program *program, uint64_t vaddr)
{
	const struct func_range *part = program_part(program, vaddr);

	return part && part->start == vaddr ? part->callee : NULL;
}

static uint64_t stem_hash(const char *name)
{
	struct span stem = symbol_stem(name);

	return hash_bytes(stem.at, span_length(stem));
}

/* The units of the sampled code. A caller, a range or a branch may lie in any. */
static void index_sampled_units(struct program *program, const struct sample_counter *whole)
{
	address_list *wanted = &program->wanted;
	const struct function_part *part = NULL;

	ARRAY_APPEND(*wanted, whole->callers);
	ARRAY_EACH(range, whole->ranges)
		*ARRAY_PUSH(*wanted) = range->from;
	ARRAY_EACH(branch, whole->branches) {
		*ARRAY_PUSH(*wanted) = branch->from;
		*ARRAY_PUSH(*wanted) = branch->to;
	}
	debug_info_index(program->debug, wanted);
	ARRAY_EACH(vaddr, *wanted) {
		const struct function_part *last = part;

		part = debug_info_part(program->debug, *vaddr);
		if (part && part != last)
			map_insert(&program->stems, stem_hash(part->name));
	}
	ARRAY_RELEASE(*wanted);
}

/* Static functions of one name are one function. Their symbols lead to units without samples. */
static void index_namesakes(struct program *program)
{
	ARRAY_EACH(symbol, program->symbols->list)
		if (symbol->type == STT_FUNC && map_find(&program->stems, stem_hash(symbol->name)))
			*ARRAY_PUSH(program->wanted) = symbol->vaddr;
	debug_info_index(program->debug, &program->wanted);
	ARRAY_RELEASE(program->wanted);
}

static void add_part(struct program *program, uint64_t start, uint64_t end, struct span name)
{
	struct func_range part = {.start = start,
				  .end = end,
				  .function = source_functions_add(&program->functions, name)};

	part.function->part_count++;
	*ARRAY_PUSH(program->parts) = part;
}

/* Symbols count only where there is no DWARF at all, or where probes can do without it. */
bool program_starts_function(const struct program *program, uint64_t vaddr)
{
	const struct function_part *part =
		program->debug ? debug_info_part(program->debug, vaddr) : NULL;
	const struct symbol *past,
		*first = symbols_within(program->symbols, vaddr, vaddr + 1, &past);

	if (part || (program->debug && program->dialect != DIALECT_PROBES))
		return part && part->start == vaddr;
	return first != past && first->type == STT_FUNC && first->size;
}

/* GCC looks a function up by its symbol, of which its DWARF is silent for a static one in C++. */
static struct span gcc_name(const struct program *program, const struct function_part *part)
{
	const struct symbol *past,
		*first = symbols_within(program->symbols, part->start, part->start + 1, &past);

	for (const struct symbol *symbol = first; symbol != past; symbol++)
		if (span_is(gcc_name_of_symbol(symbol->name), part->name))
			return span_of(part->name);
	return first != past && first->type == STT_FUNC ? gcc_name_of_symbol(first->name)
							: span_of(part->name);
}

static void add_dwarf_part(void *context, const struct function_part *part)
{
	struct program *program = context;

	add_part(program, part->start, part->end,
		 program->dialect == DIALECT_GCC ? gcc_name(program, part)
						 : name_before_splitting(part->name));
}

/* Probes need no DWARF, so symbols stand in for it. */
static void add_symbol_parts(struct program *program)
{
	size_t from_dwarf = program->parts.count;
	uint64_t last = 0;

	ARRAY_EACH(symbol, program->symbols->list) {
		if (symbol->type != STT_FUNC || !symbol->size || symbol->vaddr == last)
			continue;
		last = symbol->vaddr;
		if (!find_part(program->parts.items, from_dwarf, last))
			add_part(program, last, last + symbol->size, name_of_owner(symbol->name));
	}
	ARRAY_SORT_BY(program->parts, start);
}

/* As ProfiledBinary::setIsFuncEntry(). */
static bool is_entry(const struct program *program, const struct func_range *part)
{
	const struct symbol *past,
		*symbol = symbols_within(program->symbols, part->start, part->end, &past);

	if (!program->symbols->list.count)
		return part->function->part_count == 1;
	if (program->dialect == DIALECT_GCC)
		return symbol != past && !symbol_is_fragment(symbol->name);
	for (; symbol != past; symbol++)
		if (part->function->part_count == 1 ||
		    span_is(name_trimmed(span_of(symbol->name)), part->function->name))
			return true;
	return false;
}

static void mark_function(const struct func_range *part, bool ran)
{
	if (part) {
		part->function->touched = true;
		part->function->ran |= ran;
	}
}

static void mark_functions(const struct program *program, const struct sample_counter *whole)
{
	const struct func_range *from = NULL, *to = NULL;

	/* A caller's line is in DWARF, but its probe has to be decoded with the rest. */
	if (program->dialect == DIALECT_PROBES)
		ARRAY_EACH(call, whole->callers)
			mark_function(program_part(program, *call), false);
	ARRAY_EACH(range, whole->ranges)
		mark_function(program_part_near(program, &from, range->from), true);
	ARRAY_EACH(branch, whole->branches) {
		mark_function(program_part_near(program, &from, branch->from), false);
		mark_function(program_part_near(program, &to, branch->to), false);
	}
}

void program_find_parts(struct program *program, const struct counts *counts)
{
	program_open_dwarf(program);
	if (program->debug) {
		index_sampled_units(program, counts_whole(counts));
		index_namesakes(program);
		debug_info_each_part(program->debug, add_dwarf_part, program);
	}
	ARRAY_SORT_BY(program->parts, start);
	if (program->dialect == DIALECT_PROBES)
		add_symbol_parts(program);
	mark_functions(program, counts_whole(counts));
	ARRAY_EACH(part, program->parts)
		if (part->function->touched && is_entry(program, part))
			part->callee = source_functions_add(
				&program->functions, name_trimmed(span_of(part->function->name)));
}
