#include "binary/functions.h"

#include "base/search.h"
#include "base/sort.h"
#include "binary/dwarf/eh_frame.h"
#include "binary/plt.h"

static uint32_t clamp_size(uint64_t size)
{
	return (uint32_t)MIN(size, INT32_MAX);
}

static const struct elf_section *code_section(const struct elf_file *file, uint64_t vaddr)
{
	const struct elf_section *section = elf_section_holding(file, vaddr);

	return section && section->flags & SHF_EXECINSTR ? section : NULL;
}

/* A symbol past the start of a function that marks a point in it, and does not end it. */
static bool symbol_is_label(const struct symbol *symbol, const struct function *function)
{
	if (function_holds(function, symbol->vaddr) && (!symbol->size || symbol->type == STT_FUNC))
		return true;
	return symbol->type == STT_NOTYPE && symbol->number;
}

static bool starts_function(const struct elf_file *file, const struct symbol *symbol,
			    const struct function *previous)
{
	const struct elf_section *section = code_section(file, symbol->vaddr);

	if (!section || symbol->absolute ||
	    (symbol->type == STT_SECTION && section_is_plt(file, section)))
		return false;
	if (!previous)
		return true;
	if (function_holds(previous, symbol->vaddr))
		return symbol->type == STT_FUNC && symbol->vaddr == previous->vaddr;
	/* Assembly often gives functions no size, and only scope tells them from their labels. */
	return previous->size || !symbol_is_label(symbol, previous) ||
	       previous->vaddr < section->vaddr;
}

static void add_symbols(struct functions *functions, const fde_list *fdes)
{
	struct function *last = NULL;
	size_t next = 0; /* the first FDE that starts after the symbol */

	ARRAY_EACH(symbol, functions->symbols->list) {
		if (!starts_function(functions->file, symbol, last))
			continue;
		if (!last || last->vaddr != symbol->vaddr) {
			last = ARRAY_PUSH(functions->list);
			*last = (struct function){
				.vaddr = symbol->vaddr,
				.name = symbol->name,
				.symbol = (uint32_t)(symbol - functions->symbols->list.items),
			};
		}
		last->size = MAX(last->size, clamp_size(symbol->size));
		while (next < fdes->count && fdes->items[next].vaddr <= symbol->vaddr)
			next++;
		if (!next)
			continue;
		const struct fde *fde = &fdes->items[next - 1];

		if (fde->vaddr == symbol->vaddr) {
			last->size = MAX(last->size, clamp_size(fde->size));
			last->lsda = fde->lsda;
		} else {
			last->overlaps = symbol->vaddr - fde->vaddr < fde->size;
		}
	}
}

typedef ARRAY(struct function) function_list;

/* Merges `more` into the table and releases it. Of several at one address, the first stays. */
static void add_sorted(struct functions *functions, function_list *more)
{
	size_t old = functions->list.count, added = 0;

	ARRAY_SORT_BY(*more, vaddr);
	ARRAY_EACH(function, *more)
		if (!added || more->items[added - 1].vaddr != function->vaddr)
			more->items[added++] = *function;
	ARRAY_RESERVE(functions->list, added);
	functions->list.count += added;
	for (struct function *all = functions->list.items; added;) {
		size_t to = old + added - 1;

		if (old && all[old - 1].vaddr > more->items[added - 1].vaddr)
			all[to] = all[--old];
		else
			all[to] = more->items[--added];
	}
	ARRAY_RELEASE(*more);
}

static void add_plt(struct functions *functions)
{
	const struct elf_file *file = functions->file;
	function_list stubs = {0};
	plt_slot_list slots = {0};

	plt_read(&slots, file);
	ARRAY_EACH(slot, slots) {
		const struct function *resolver =
			ARRAY_FIND(functions->list, vaddr, slot->resolver);

		if ((!slot->name && !resolver) || ARRAY_FIND(functions->list, vaddr, slot->vaddr))
			continue;
		*ARRAY_PUSH(stubs) = (struct function){
			.vaddr = slot->vaddr,
			.name = resolver ? resolver->name : slot->name,
			.symbol = resolver ? resolver->symbol : SYMBOL_NONE,
			.got_word = slot->word,
			.origin = ORIGIN_PLT_SLOT,
		};
	}
	ARRAY_EACH(section, file->sections)
		if (section->size && section_is_plt(file, section) &&
		    !ARRAY_FIND(functions->list, vaddr, section->vaddr))
			*ARRAY_PUSH(stubs) = (struct function){.vaddr = section->vaddr,
							       .name = section->name,
							       .symbol = SYMBOL_NONE,
							       .origin = ORIGIN_PLT_SECTION};
	add_sorted(functions, &stubs);
	ARRAY_RELEASE(slots);
}

static void add_nameless(struct functions *functions, const fde_list *fdes)
{
	function_list nameless = {0};
	const struct function *known = NULL; /* the last that starts at or before the FDE */
	size_t next = 0;

	ARRAY_EACH(fde, *fdes) {
		while (next < functions->list.count &&
		       functions->list.items[next].vaddr <= fde->vaddr)
			known = &functions->list.items[next++];
		if ((known && (known->vaddr == fde->vaddr || function_holds(known, fde->vaddr))) ||
		    !code_section(functions->file, fde->vaddr))
			continue;
		*ARRAY_PUSH(nameless) = (struct function){.vaddr = fde->vaddr,
							  .size = clamp_size(fde->size),
							  .name = "",
							  .lsda = fde->lsda,
							  .symbol = SYMBOL_NONE,
							  .origin = ORIGIN_FDE};
		known = &nameless.items[nameless.count - 1];
	}
	add_sorted(functions, &nameless);
}

/* An extent runs to the next function, the next symbol that is no label, or the section's end. */
static void set_extents(struct functions *functions)
{
	const struct symbol *symbols = functions->symbols->list.items;
	size_t next = 0, symbol_count = functions->symbols->list.count;

	ARRAY_EACH(function, functions->list) {
		const struct elf_section *section = code_section(functions->file, function->vaddr);
		uint64_t end = section ? section->vaddr + section->size : function->vaddr;

		if (function_index(functions, function) + 1 < functions->list.count)
			end = MIN(end, function[1].vaddr);
		for (; next < symbol_count && symbols[next].vaddr < end; next++)
			if (symbols[next].vaddr > function->vaddr &&
			    !symbol_is_label(&symbols[next], function))
				end = symbols[next].vaddr;
		function->extent = clamp_size(end - function->vaddr);
		if (function->extent < function->size) {
			function->extent = function->size;
			function->overlaps = true;
		} else if (!function->size && !function->overlaps) {
			function->size = function->extent;
		}
	}
}

void functions_index(struct functions *functions)
{
	const struct function *all = functions->list.items;
	size_t count = functions->list.count;

	if (!count)
		return;
	while ((all[count - 1].vaddr - all->vaddr) >> functions->slice_bits > 2 * count)
		functions->slice_bits++;
	for (size_t i = 0; i < count; i++)
		while (functions->slices.count <= (all[i].vaddr - all->vaddr) >>
		       functions->slice_bits)
			*ARRAY_PUSH(functions->slices) = (uint32_t)i;
	*ARRAY_PUSH(functions->slices) = (uint32_t)count;
}

void functions_init(struct functions *functions, const struct elf_file *file,
		    const struct symbols *symbols)
{
	fde_list fdes = {0};

	*functions = (struct functions){.file = file, .symbols = symbols};
	eh_frame_read(&fdes, file);
	add_symbols(functions, &fdes);
	add_plt(functions);
	add_nameless(functions, &fdes);
	set_extents(functions);
	functions_index(functions);
	ARRAY_RELEASE(fdes);
}

void functions_release(struct functions *functions)
{
	ARRAY_RELEASE(functions->list);
	ARRAY_RELEASE(functions->slices);
}

const struct function *function_at(const struct functions *functions, uint64_t vaddr)
{
	const struct function *all = functions->list.items;

	if (!functions->list.count || vaddr < all->vaddr || vaddr == UINT64_MAX)
		return NULL;
	size_t slice =
		MIN((vaddr - all->vaddr) >> functions->slice_bits, functions->slices.count - 2);
	size_t first = functions->slices.items[slice], end = functions->slices.items[slice + 1];
	const struct function *function =
		&all[first + count_below(&all[first].vaddr, end - first, sizeof(*all), vaddr + 1) -
		     1];

	return vaddr - function->vaddr < function->extent ? function : NULL;
}
