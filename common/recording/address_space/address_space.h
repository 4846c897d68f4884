/* An address space: the mappings of one process, shared with its forks until either changes. */
#pragma once

#include "recording/address_space/mapping_tree.h"

enum {
	MAPPING_LIMIT = 1 << 17
};

/* NULL is an empty space. */
struct address_space {
	struct mapping_tree *mappings;
	/* For each file of code, an entry at its path's hash, whose `bias` is an address of it. */
	struct mapping_tree *by_path;
	unsigned users;
	uint64_t offset_limit; /* no code that was ever here has a higher offset */
};

/* These replace whatever they overlap, and leave other users of the space with the old one. */
void address_space_map(struct address_space **shared, const struct mapping *mapping);
void address_space_unmap(struct address_space **shared, uint64_t start, uint64_t end);

struct address_space *address_space_share(struct address_space *space);
void address_space_release(struct address_space **space);

/* A mapping of that file's code, or NULL. */
const struct mapping *address_space_find_named(const struct address_space *space, struct span path);

static inline const struct mapping *address_space_find(const struct address_space *space,
						       uint64_t address)
{
	return space ? mapping_tree_find(space->mappings, address) : NULL;
}

/* The first mapping that ends above `address`, or NULL. */
static inline const struct mapping *address_space_seek(const struct address_space *space,
						       uint64_t address)
{
	return space ? mapping_tree_seek(space->mappings, address) : NULL;
}
