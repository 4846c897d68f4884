/* An address space: the mappings of one process, shared with its forks until either changes. */
#pragma once

#include "base/memory.h"

enum {
	MAPPING_LIMIT = 1 << 17
};

enum area {
	AREA_CODE,
	AREA_HINTED_CODE,
	AREA_DISPUTED, /* two files were seen here, and nothing tells which a sample means */
	AREA_FILE_DATA,
	AREA_ANONYMOUS_DATA,
	AREA_HEAP_OR_STACK,
};

struct mapping {
	uint64_t start, end;
	uint64_t bias;	  /* an address plus this is its offset in the file */
	const char *path; /* interned, so equal paths are equal pointers; NULL with no file */
	uint32_t module;  /* for code */
	int32_t owner;	  /* the pid that made it */
	enum area area;
};

/* NULL is an empty space. */
struct space {
	struct mapping *mappings; /* sorted and disjoint, somewhere inside `room` */
	size_t count;
	struct mapping *room;
	size_t capacity;
	unsigned users;
	uint64_t offset_limit; /* no code that was ever here has a higher offset */
};

/* The index of the first mapping that ends above `address`; the count if there is none. */
size_t space_seek(const struct space *space, uint64_t address);
const struct mapping *space_find(const struct space *space, uint64_t address);

/* These replace whatever they overlap, and leave other users of the space with the old one. */
void space_map(struct space **space, const struct mapping *mapping);
void space_unmap(struct space **space, uint64_t start, uint64_t end);

struct space *space_share(struct space *space);
void space_release(struct space **space);

static inline size_t space_count(const struct space *space)
{
	return space ? space->count : 0;
}

static inline bool mapping_is_code(const struct mapping *mapping)
{
	return mapping->area <= AREA_HINTED_CODE;
}
