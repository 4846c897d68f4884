#include "binary/jump_table.h"

#include "base/cursor.h"

static unsigned entry_size(const struct jump_table *table)
{
	return table->relative ? 4 : 8;
}

uint64_t jump_table_entry(const struct xrefs *xrefs, const struct jump_table *table, size_t index)
{
	if (index >= table->capacity)
		return 0;
	const struct function *owner = &xrefs->functions->list.items[table->owner];
	struct cursor in = cursor_of(table->bytes + index * entry_size(table), entry_size(table));
	uint64_t target = table->relative ? table->vaddr + (uint64_t)cursor_signed(&in, 4)
					  : cursor_unsigned(&in, 8);

	/* A case that cannot happen leads just past the end. */
	if (target - owner->vaddr <= owner->size)
		return target;
	if (!xrefs->groups[table->owner])
		return 0;
	const struct function *part = function_at(xrefs->functions, target);
	bool related = part && function_holds(part, target) &&
		       xrefs->groups[function_index(xrefs->functions, part)] ==
			       xrefs->groups[table->owner];

	return related ? target : 0;
}

uint64_t jump_table_size(const struct xrefs *xrefs, const struct jump_table *table)
{
	uint64_t count = 0;

	while (jump_table_entry(xrefs, table, count))
		count++;
	return count * entry_size(table);
}

/* An array of function pointers can hold the owner's start and end too, so those count as one. */
static bool has_two_entries(const struct xrefs *xrefs, const struct jump_table *table)
{
	const struct function *owner = &xrefs->functions->list.items[table->owner];
	unsigned inner = 0, outer = 0;
	uint64_t target;

	for (size_t i = 0; inner + outer < 2 && (target = jump_table_entry(xrefs, table, i)); i++) {
		if (target == owner->vaddr || target == owner->vaddr + owner->size)
			outer = 1;
		else
			inner++;
	}
	return inner + outer == 2;
}

static void limit(struct jump_table *table, uint64_t size)
{
	table->capacity = (uint32_t)MIN(table->capacity, size / entry_size(table));
}

bool jump_table_probe(struct jump_table *table, const struct xrefs *xrefs,
		      const struct function *owner, uint64_t vaddr, bool relative)
{
	const struct elf_section *section = elf_section_holding(xrefs->functions->file, vaddr);
	const struct symbols *symbols = xrefs->functions->symbols;

	if (!section || !section->bytes || section->flags & SHF_EXECINSTR)
		return false;
	*table = (struct jump_table){
		.vaddr = vaddr,
		.bytes = section->bytes + (vaddr - section->vaddr),
		.capacity = UINT32_MAX,
		.owner = (uint32_t)function_index(xrefs->functions, owner),
		.relative = relative,
	};
	limit(table, section->vaddr + section->size - vaddr);
	if (!has_two_entries(xrefs, table))
		return false;
	size_t next = symbols_from(symbols, vaddr);

	if (next < symbols->list.count && symbols->list.items[next].vaddr == vaddr &&
	    symbols->list.items[next].size)
		limit(table, symbols->list.items[next].size);
	return has_two_entries(xrefs, table);
}

static int compare_tables(const void *left, const void *right)
{
	const struct jump_table *a = left, *b = right;

	return a->vaddr != b->vaddr ? COMPARE(a->vaddr, b->vaddr) : COMPARE(a->owner, b->owner);
}

void jump_tables_settle(struct xrefs *xrefs)
{
	struct jump_table *last = NULL;

	ARRAY_SORT(xrefs->tables, compare_tables);
	ARRAY_EACH(table, xrefs->tables) {
		if (last && last->vaddr == table->vaddr) {
			last->shared = true;
			continue;
		}
		if (last)
			limit(last, table->vaddr - last->vaddr);
		size_t index = xrefs->tables_by_group.count;

		last = &xrefs->tables.items[index];
		*last = *table;
		*ARRAY_PUSH(xrefs->tables_by_group) =
			(struct sort_key){xrefs_group(xrefs, last->owner), index};
	}
	xrefs->tables.count = xrefs->tables_by_group.count;
	sort_keys(xrefs->tables_by_group.items, xrefs->tables_by_group.count);
}
