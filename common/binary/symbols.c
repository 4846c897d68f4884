#include "binary/symbols.h"

#include "base/names.h"
#include "base/search.h"
#include "base/sort.h"
#include "binary/arch/arch.h"

/* $x and $d, or $x.N and $d.N. */
static bool is_mapping_symbol(const struct elf_file *file, const struct symbol *symbol)
{
	const char *name = symbol->name;

	return arch_of(file)->has_mapping_symbols && symbol->type == STT_NOTYPE && name[0] == '$' &&
	       (name[1] == 'x' || name[1] == 'd') && (!name[2] || name[2] == '.');
}

static bool lies_in_memory(const struct elf_file *file, const struct elf_symbol *symbol)
{
	if (!symbol->vaddr || symbol->type == STT_TLS || symbol->section == SHN_UNDEF)
		return false;
	if (symbol->section >= file->sections.count)
		return symbol->section == ELF_SECTION_ABSOLUTE;
	const struct elf_section *section = &file->sections.items[symbol->section];
	uint64_t offset = symbol->vaddr - section->vaddr;

	return section->flags & SHF_ALLOC && offset <= section->size &&
	       symbol->size <= section->size - offset;
}

/* All that needs the names is done here, where they are read in the order that they are stored. */
static void read_table(struct symbols *symbols, const struct elf_file *file, uint32_t table_type)
{
	struct elf_table table = elf_table_open(file, elf_section_typed(file, table_type));
	const char *source = NULL;
	uint32_t unit = 0;

	ARRAY_RESERVE(symbols->list, table.count);
	for (size_t i = 1; i < table.count; i++) {
		struct elf_symbol entry = elf_symbol_at(&table, i);
		bool local = entry.binding == STB_LOCAL,
		     absolute = entry.section == ELF_SECTION_ABSOLUTE;

		if (entry.type == STT_FILE) {
			unit++;
			/* Link-time optimisation makes this one up, but not always. */
			if (strcmp(entry.name, "ld-temp.o") != 0)
				source = *entry.name ? entry.name : NULL;
			continue;
		}
		if (!lies_in_memory(file, &entry) || !strcmp(entry.name, "__hot_start") ||
		    !strcmp(entry.name, "__hot_end"))
			continue;
		if (entry.type == STT_SECTION && !absolute)
			entry.name = file->sections.items[entry.section].name;
		size_t length = strlen(entry.name);

		*ARRAY_PUSH(symbols->list) = (struct symbol){
			.vaddr = entry.vaddr,
			.size = entry.size,
			.name = entry.name,
			.file = local ? source : NULL,
			.hash = hash_bytes(entry.name, length),
			.unit = local ? unit : 0,
			.number = local,
			.namesake = SYMBOL_NONE,
			.type = entry.type,
			.absolute = absolute,
			.dotted = memchr(entry.name, '.', length),
		};
	}
}

/* By address; then functions first, sections last, and otherwise as in the table. */
static struct sort_key *sorted_order(const struct symbols *symbols)
{
	size_t count = symbols->list.count;
	struct sort_key *order = xcalloc(count, sizeof(*order));

	for (size_t i = 0; i < count; i++) {
		uint8_t type = symbols->list.items[i].type;

		order[i] = (struct sort_key){(type != STT_FUNC) + (type == STT_SECTION), i};
	}
	sort_keys(order, count);
	for (size_t i = 0; i < count; i++)
		order[i].key = symbols->list.items[order[i].item].vaddr;
	sort_keys(order, count);
	return order;
}

static void follow_mapping_symbol(struct symbols *symbols, const struct symbol *marker)
{
	size_t count = symbols->islands.count;
	bool in_data = count && symbols->islands.items[count - 1].end == UINT64_MAX;

	if (marker->name[1] == 'd' && !in_data)
		*ARRAY_PUSH(symbols->islands) = (struct address_range){marker->vaddr, UINT64_MAX};
	else if (marker->name[1] == 'x' && in_data)
		symbols->islands.items[count - 1].end = marker->vaddr;
}

/* `keys` has room for every symbol. */
static void number_locals(struct symbols *symbols, struct sort_key *keys)
{
	struct symbol *all = symbols->list.items;
	size_t count = 0;

	for (size_t i = 0; i < symbols->list.count; i++)
		if (all[i].number)
			keys[count++] = (struct sort_key){all[i].hash, i};
	sort_keys(keys, count);
	for (size_t i = 1; i < count; i++) {
		if (keys[i].key == keys[i - 1].key) {
			all[keys[i].item].namesake = (uint32_t)keys[i - 1].item;
			all[keys[i].item].number += all[keys[i - 1].item].number;
		}
	}
}

void symbols_init(struct symbols *symbols, const struct elf_file *file,
		  const struct elf_file *exporter)
{
	struct symbols table = {0};

	if (exporter)
		read_table(&table, exporter, SHT_DYNSYM);
	read_table(&table, file, SHT_SYMTAB);
	struct sort_key *order = sorted_order(&table);

	*symbols = (struct symbols){0};
	ARRAY_RESERVE(symbols->list, table.list.count);
	for (size_t i = 0; i < table.list.count; i++) {
		const struct symbol *symbol = &table.list.items[order[i].item];

		if (is_mapping_symbol(exporter ? exporter : file, symbol))
			follow_mapping_symbol(symbols, symbol);
		else
			*ARRAY_PUSH(symbols->list) = *symbol;
	}
	symbols_release(&table);
	number_locals(symbols, order);
	free(order);
}

void symbols_release(struct symbols *symbols)
{
	ARRAY_RELEASE(symbols->list);
	ARRAY_RELEASE(symbols->islands);
}

size_t symbols_from(const struct symbols *symbols, uint64_t vaddr)
{
	return ARRAY_COUNT_BELOW(symbols->list, vaddr, vaddr);
}

const struct symbol *symbol_holding(const struct symbols *symbols, uint64_t vaddr)
{
	enum {
		LABELS_LIMIT = 16
	};
	size_t past = symbols_from(symbols, vaddr + 1);

	for (size_t back = 1; back <= MIN(past, LABELS_LIMIT); back++) {
		const struct symbol *symbol = &symbols->list.items[past - back];

		if (symbol->size)
			return vaddr - symbol->vaddr < symbol->size ? symbol : NULL;
	}
	return NULL;
}

const struct symbol *symbols_within(const struct symbols *symbols, uint64_t start, uint64_t end,
				    const struct symbol **past)
{
	*past = symbols->list.items + symbols_from(symbols, end);
	return symbols->list.items + symbols_from(symbols, start);
}

const struct address_range *symbols_island_from(const struct symbols *symbols, uint64_t vaddr)
{
	size_t index = ARRAY_COUNT_BELOW(symbols->islands, end, vaddr + 1);

	return index < symbols->islands.count ? &symbols->islands.items[index] : NULL;
}

bool symbols_in_island(const struct symbols *symbols, uint64_t vaddr)
{
	const struct address_range *island = symbols_island_from(symbols, vaddr);

	return island && island->start <= vaddr;
}
