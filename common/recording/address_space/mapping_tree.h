/*
 * Disjoint mappings in a balanced tree. Trees share their nodes: a copy costs nothing, and a change
 * copies only the nodes on its way down. NULL is an empty tree.
 */
#pragma once

#include "base/memory.h"

enum region {
	REGION_CODE,
	REGION_JIT_CODE, /* in no file; see jit_module.h */
	REGION_HINTED_CODE,
	REGION_DISPUTED, /* two files were seen here, and nothing tells which a sample means */
	REGION_FILE_DATA,
	REGION_ANONYMOUS_DATA,
	REGION_HEAP_OR_STACK,
	REGION_VACANT, /* known to hold nothing */
};

struct mapping {
	uint64_t start, end;
	uint64_t bias;	  /* an address plus this is its offset in the file */
	const char *path; /* interned, so equal paths are equal pointers; NULL with no file */
	uint32_t module;  /* for code */
	int32_t owner;	  /* the pid that made it */
	enum region region;
};

struct mapping_tree {
	struct mapping_tree *sides[2]; /* the lower addresses, and the higher */
	struct mapping mapping;
	uint32_t users, height;
	size_t count;
};

/* These replace whatever they overlap, and leave other users of the tree with the old one. */
void mapping_tree_put(struct mapping_tree **tree, const struct mapping *mapping);
void mapping_tree_clear(struct mapping_tree **tree, uint64_t start, uint64_t end);

struct mapping_tree *mapping_tree_share(struct mapping_tree *tree);
void mapping_tree_release(struct mapping_tree **tree);

/* The last mapping that ends at or below `address`, and the first that ends above it; or NULL. */
const struct mapping *mapping_tree_before(const struct mapping_tree *tree, uint64_t address);
const struct mapping *mapping_tree_seek(const struct mapping_tree *tree, uint64_t address);

static inline const struct mapping *mapping_tree_find(const struct mapping_tree *tree,
						      uint64_t address)
{
	for (; tree; tree = tree->sides[address > tree->mapping.start])
		if (address - tree->mapping.start < tree->mapping.end - tree->mapping.start)
			return &tree->mapping;
	return NULL;
}

static inline size_t mapping_tree_count(const struct mapping_tree *tree)
{
	return tree ? tree->count : 0;
}

static inline bool mapping_is_code(const struct mapping *mapping)
{
	return mapping->region <= REGION_HINTED_CODE;
}

static inline bool mappings_agree(const struct mapping *a, const struct mapping *b)
{
	return a->module == b->module && a->bias == b->bias && a->region != REGION_DISPUTED;
}
