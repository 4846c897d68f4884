/* clang's basic-block address map: where each block of machine code lies, and its id. */
#pragma once

#include "base/sort.h"
#include "binary/elf_file.h"

/* The first version with ids, from clang 17. Before it, an id is a position. */
enum {
	BLOCK_MAP_WITH_IDS = 2
};

enum block_flag {
	BLOCK_RETURNS = 1 << 0,
	BLOCK_TAIL_CALLS = 1 << 1,
	BLOCK_IS_LANDING_PAD = 1 << 2,
	BLOCK_CAN_FALL_THROUGH = 1 << 3,
	BLOCK_JUMPS_INDIRECTLY = 1 << 4,
};

/* It can be empty. */
struct mapped_block {
	uint64_t vaddr;
	uint32_t size, id;
	uint32_t function; /* an index */
	uint8_t flags;
	bool ends_range; /* a function that is split already has several */
};

struct mapped_function {
	uint64_t vaddr;
	uint32_t first, count; /* of its blocks; the first is its entry */
};

/* It starts zeroed. */
struct block_map {
	ARRAY(struct mapped_function) functions;
	ARRAY(struct mapped_block) blocks; /* as the map lists them */
	ARRAY(struct sort_key) by_address; /* of the blocks that are not empty, and their indexes */
	unsigned version;		   /* the lowest of any function */
	uint8_t *patched;		   /* a relocatable file's section, while it is read */
};

/* Dies with the cause if there is none, or it cannot be read. Release it even then. */
void block_map_read(struct block_map *map, const struct elf_file *file);
void block_map_release(struct block_map *map);

/* NULL in none. */
const struct mapped_block *block_map_holding(const struct block_map *map, uint64_t vaddr);
/* The same, but where empty blocks start at `vaddr` too, the first of those. */
const struct mapped_block *block_map_target(const struct block_map *map, uint64_t vaddr);

static inline uint32_t block_map_index(const struct block_map *map,
				       const struct mapped_block *block)
{
	return (uint32_t)(block - map->blocks.items);
}
