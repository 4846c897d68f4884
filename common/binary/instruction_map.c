#include "binary/instruction_map.h"

#include <pthread.h>
#include <stdatomic.h>

#include "base/search.h"
#include "binary/arch/arch.h"
#include "binary/dwarf/eh_frame.h"

enum {
	PAGE = 128,
	LOCKS = 61,
};

/* What starts at one byte: nothing if the length is 0. */
struct slot {
	uint8_t length : 4, flow : 4;
};

struct mapped_section {
	uint64_t start, end;
	const uint8_t *bytes;
	struct slot *slots;	 /* by byte */
	atomic_bool *is_decoded; /* by page; its slots never change after that */
};

struct instruction_map {
	const struct elf_file *file;
	const struct arch *arch;
	fde_list starts;		       /* where decoding starts afresh, in order */
	ARRAY(struct mapped_section) sections; /* by section index; most are empty */
	struct mapped_section *largest;
	pthread_mutex_t decoding[LOCKS]; /* stretches share them by their numbers */
};

/* The stubs that the linker makes are no part of the program. */
static bool is_mapped(const struct elf_section *section, bool has_symbols)
{
	if (!(section->flags & SHF_EXECINSTR) || !section->bytes || !section->size)
		return false;
	return has_symbols ? strcmp(section->name, ".plt") != 0
			   : !span_starts(span_of(section->name), ".plt");
}

struct instruction_map *instruction_map_open(const struct elf_file *file,
					     const struct symbols *symbols)
{
	struct instruction_map *map = xcalloc(1, sizeof(*map));
	bool has_symbols = elf_has_symbols(file);

	map->file = file;
	map->arch = arch_of(file);
	for (size_t i = 0; i < LOCKS; i++)
		pthread_mutex_init(&map->decoding[i], NULL);
	ARRAY_EACH(symbol, symbols->list)
		*ARRAY_PUSH(map->starts) = (struct fde){.vaddr = symbol->vaddr};
	if (!has_symbols)
		eh_frame_read(&map->starts, file);
	ARRAY_EACH(section, file->sections) {
		uint64_t start = section->vaddr, end = start + section->size;
		size_t first = symbols_from(symbols, start);
		struct mapped_section *mapped = ARRAY_PUSH(map->sections);

		*mapped = (struct mapped_section){0};
		/* What precedes a section's first symbol is left out too: .plt.got, mostly. */
		if (has_symbols)
			start = first < symbols->list.count ? symbols->list.items[first].vaddr
							    : end;
		if (is_mapped(section, has_symbols) && start < end)
			*mapped = (struct mapped_section){
				.start = start,
				.end = end,
				.bytes = section->bytes + (start - section->vaddr),
				.slots = xcalloc(end - start, sizeof(struct slot)),
				.is_decoded =
					xcalloc((end - start) / PAGE + 1, sizeof(atomic_bool)),
			};
	}
	ARRAY_EACH(section, map->sections)
		if (!map->largest ||
		    section->end - section->start > map->largest->end - map->largest->start)
			map->largest = section;
	return map;
}

void instruction_map_close(struct instruction_map *map)
{
	if (!map)
		return;
	ARRAY_EACH(section, map->sections) {
		free(section->slots);
		free(section->is_decoded);
	}
	ARRAY_RELEASE(map->sections);
	ARRAY_RELEASE(map->starts);
	free(map);
}

static void decode_stretch(const struct arch *arch, struct mapped_section *section, uint64_t at,
			   uint64_t end)
{
	if (at >= end || section->slots[at - section->start].length)
		return; /* a page beside this one needed it */
	while (at < end) {
		uint64_t offset = at - section->start;
		struct instruction found =
			arch->decode(section->bytes + offset, section->end - at, at);

		if (found.flow != FLOW_INVALID && !section->slots[offset].length)
			section->slots[offset] = (struct slot){found.length, found.flow};
		at += found.length;
	}
}

/* Decodes the whole of each stretch that touches the page. */
static void decode_page(struct instruction_map *map, struct mapped_section *section, size_t page)
{
	uint64_t first = section->start + page * PAGE, end = MIN(first + PAGE, section->end);
	size_t next = ARRAY_COUNT_BELOW(map->starts, vaddr, first + 1);
	uint64_t at = MAX(section->start, next ? map->starts.items[next - 1].vaddr : 0);

	for (; at < end; next++) {
		uint64_t stop =
			next < map->starts.count ? map->starts.items[next].vaddr : UINT64_MAX;

		pthread_mutex_lock(&map->decoding[next % LOCKS]);
		decode_stretch(map->arch, section, at, MIN(stop, section->end));
		pthread_mutex_unlock(&map->decoding[next % LOCKS]);
		at = stop;
	}
	section->is_decoded[page] = true;
}

static bool section_holds(const struct mapped_section *section, uint64_t vaddr)
{
	return section && vaddr >= section->start && vaddr < section->end;
}

static struct mapped_section *section_at(const struct instruction_map *map, uint64_t vaddr)
{
	if (section_holds(map->largest, vaddr))
		return map->largest;

	const struct elf_section *found = elf_section_holding(map->file, vaddr);
	struct mapped_section *section =
		found ? &map->sections.items[found - map->file->sections.items] : NULL;

	return section_holds(section, vaddr) ? section : NULL;
}

static struct slot slot_in(struct instruction_map *map, struct mapped_section *section,
			   uint64_t vaddr)
{
	if (!section)
		return (struct slot){0};

	uint64_t offset = vaddr - section->start;

	if (!atomic_load_explicit(&section->is_decoded[offset / PAGE], memory_order_acquire))
		decode_page(map, section, offset / PAGE);
	return section->slots[offset];
}

bool instruction_map_covers(const struct instruction_map *map, uint64_t vaddr)
{
	return section_at(map, vaddr);
}

unsigned instruction_map_length(struct instruction_map *map, uint64_t vaddr)
{
	return slot_in(map, section_at(map, vaddr), vaddr).length;
}

enum flow instruction_map_flow(struct instruction_map *map, uint64_t vaddr)
{
	struct slot slot = slot_in(map, section_at(map, vaddr), vaddr);

	return slot.length ? slot.flow : FLOW_INVALID;
}

void instruction_map_list(struct instruction_map *map, uint64_t first, uint64_t last,
			  address_list *starts)
{
	for (uint64_t at = first; at <= last && at >= first;) {
		struct mapped_section *section = section_at(map, at);

		if (!section) {
			at++;
			continue;
		}

		uint64_t page_end = at + PAGE - (at - section->start) % PAGE;
		uint64_t size = MIN(MIN(page_end, section->end) - 1 - at, last - at) + 1;

		slot_in(map, section, at); /* decodes the page */
		ARRAY_RESERVE(*starts, PAGE);

		const struct slot *slots = section->slots + (at - section->start);
		uint64_t *next = starts->items + starts->count;

		/* A branch here would be mispredicted at every other instruction. */
		for (uint64_t i = 0; i < size; i++) {
			*next = at + i;
			next += slots[i].length != 0;
		}
		starts->count = (size_t)(next - starts->items);
		at += size;
	}
}

uint64_t instruction_map_before(struct instruction_map *map, uint64_t vaddr)
{
	struct mapped_section *section = section_at(map, vaddr - 1);

	for (uint64_t at = vaddr - 1;
	     section && at >= section->start && vaddr - at <= LONGEST_INSTRUCTION && at; at--)
		if (slot_in(map, section, at).length)
			return at;
	return 0;
}

bool instruction_map_reaches(struct instruction_map *map, uint64_t first, uint64_t last,
			     unsigned barriers)
{
	struct mapped_section *section = section_at(map, first);

	if (!slot_in(map, section, first).length || last < first || last >= section->end)
		return false;
	for (uint64_t at = first; at < last;) {
		struct slot slot = slot_in(map, section, at);

		if (FLOWS_OF(slot.flow) & barriers)
			return false;
		at += MAX(slot.length, 1);
	}
	return slot_in(map, section, last).length;
}
