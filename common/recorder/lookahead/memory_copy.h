/* The private copy of a program's memory. Pages are fetched as they are touched. */
#pragma once

#include "base/map.h"
#include "recorder/lookahead/sandbox.h"

enum {
	COPIED_PAGE_LIMIT = 2048,
};

/* False if the page cannot be read. */
typedef bool read_page_fn(void *source, uint64_t address, uint8_t *to);

struct copied_page {
	uint64_t address;
	uint8_t *bytes;
	bool is_code;
	uint64_t code_hash;
};

struct memory_copy {
	struct sandbox *box;
	read_page_fn *read_page;
	void *source;
	struct map numbers; /* an address, to its place in `pages` */
	struct copied_page pages[COPIED_PAGE_LIMIT];
	size_t count;
	uint8_t *bytes;
	/* An access that spans two pages uses `seam`. A write is put in place at the next call. */
	uint8_t *seam;
	uint64_t unsettled_address;
	size_t unsettled_size;
};

void memory_copy_init(struct memory_copy *copy, struct sandbox *box, read_page_fn *read_page);
void memory_copy_release(struct memory_copy *copy);

/* Forgets every page. New ones will come from `source`. */
void memory_copy_reset(struct memory_copy *copy, void *source);

/*
 * A pointer to the copy of some bytes, which the sandbox's TLB learns too. They may span two pages
 * only if they are at most WIDEST_ACCESS; the pointer is then good until the next call. NULL if
 * they cannot be read, or for a write to code that has run, whose translation would be stale.
 */
uint8_t *memory_copy_reach(struct memory_copy *copy, uint64_t address, size_t size, bool is_write);
/* The page at `address`, which is going to run. NULL if it cannot be read. */
const struct copied_page *memory_copy_code(struct memory_copy *copy, uint64_t address);
