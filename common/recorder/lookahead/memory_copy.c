#include "recorder/lookahead/memory_copy.h"

#include <string.h>

#include "base/memory.h"
#include "base/names.h"

void memory_copy_init(struct memory_copy *copy, struct sandbox *box, read_page_fn *read_page)
{
	/* Copies keep the alignment of the originals, and one more page serves as the seam. */
	size_t size = (size_t)(COPIED_PAGE_LIMIT + 1) * PAGE_BYTES;

	*copy = (struct memory_copy){
		.box = box, .read_page = read_page, .bytes = aligned_alloc(PAGE_BYTES, size)};
	if (!copy->bytes)
		die_system("out of memory");
	memory_prefer_huge(copy->bytes, size);
	copy->seam = copy->bytes + size - PAGE_BYTES;
}

void memory_copy_release(struct memory_copy *copy)
{
	map_release(&copy->numbers);
	free(copy->bytes);
}

static void evict_data(struct sandbox *box, uint64_t page)
{
	tlb_evict(box->read_tlb, page);
	tlb_evict(box->write_tlb, page);
}

void memory_copy_reset(struct memory_copy *copy, void *source)
{
	for (const struct copied_page *page = copy->pages; page < copy->pages + copy->count;
	     page++) {
		evict_data(copy->box, page->address);
		tlb_evict(copy->box->code_tlb, page->address);
		map_remove(&copy->numbers, page->address);
	}
	copy->count = copy->unsettled_size = 0;
	copy->source = source;
}

static struct copied_page *fetch_page(struct memory_copy *copy, uint64_t address)
{
	const uint64_t *number = map_find(&copy->numbers, address);
	uint8_t *bytes = copy->bytes + copy->count * PAGE_BYTES;

	if (number)
		return &copy->pages[*number];
	if (copy->count == COPIED_PAGE_LIMIT || !copy->read_page(copy->source, address, bytes))
		return NULL;
	*map_insert(&copy->numbers, address) = copy->count;
	copy->pages[copy->count] = (struct copied_page){.address = address, .bytes = bytes};
	return &copy->pages[copy->count++];
}

static uint8_t *fetch_byte(struct memory_copy *copy, uint64_t address, bool is_write)
{
	struct copied_page *page = fetch_page(copy, page_of(address));

	return page && !(is_write && page->is_code) ? page->bytes + address % PAGE_BYTES : NULL;
}

/* Moves bytes that span two pages to the seam, or back. */
static bool move_seam(struct memory_copy *copy, uint64_t address, size_t size, bool is_write,
		      bool is_back)
{
	size_t first_size = PAGE_BYTES - address % PAGE_BYTES;
	uint8_t *first = fetch_byte(copy, address, is_write);
	uint8_t *second = fetch_byte(copy, address + first_size, is_write);
	uint8_t *seam = copy->seam + address % WIDEST_ACCESS;

	if (!first || !second)
		return false;
	if (is_back) {
		memcpy(first, seam, first_size);
		memcpy(second, seam + first_size, size - first_size);
	} else {
		memcpy(seam, first, first_size);
		memcpy(seam + first_size, second, size - first_size);
	}
	return true;
}

static void settle(struct memory_copy *copy)
{
	if (copy->unsettled_size)
		move_seam(copy, copy->unsettled_address, copy->unsettled_size, true, true);
	copy->unsettled_size = 0;
}

static uint8_t *reach_across(struct memory_copy *copy, uint64_t address, size_t size, bool is_write)
{
	if (!move_seam(copy, address, size, is_write, false))
		return NULL;
	if (is_write) {
		/* The next access to either page then comes here, and settles the write. */
		evict_data(copy->box, page_of(address));
		evict_data(copy->box, page_of(address) + PAGE_BYTES);
		copy->unsettled_address = address;
		copy->unsettled_size = size;
	}
	return copy->seam + address % WIDEST_ACCESS;
}

uint8_t *memory_copy_reach(struct memory_copy *copy, uint64_t address, size_t size, bool is_write)
{
	settle(copy);
	if (address % PAGE_BYTES + size > PAGE_BYTES)
		return reach_across(copy, address, size, is_write);
	struct copied_page *page = fetch_page(copy, page_of(address));

	if (!page || (is_write && page->is_code))
		return NULL;
	struct tlb_slot slot = {.page = page->address, .target = (uintptr_t)page->bytes};

	*tlb_slot_of(copy->box->read_tlb, slot.page) = slot;
	if (!page->is_code)
		*tlb_slot_of(copy->box->write_tlb, slot.page) = slot;
	return page->bytes + address % PAGE_BYTES;
}

const struct copied_page *memory_copy_code(struct memory_copy *copy, uint64_t address)
{
	settle(copy);
	struct copied_page *page = fetch_page(copy, address);

	if (page && !page->is_code) {
		page->is_code = true;
		page->code_hash = hash_bytes(page->bytes, PAGE_BYTES);
		tlb_evict(copy->box->write_tlb, address);
	}
	return page;
}
