/*
 * Finds or makes translations. They are filed under the contents of their page, not under its
 * address. So processes share them, and code that is unloaded or rewritten needs no attention.
 */
#pragma once

#include "base/map.h"
#include "recorder/lookahead/sandbox.h"

struct code_cache {
	struct sandbox *box;
	struct map keys; /* a hash of contents, to the block key of their first byte */
	size_t block_count, code_size;
};

void code_cache_init(struct code_cache *cache, struct sandbox *box);
void code_cache_release(struct code_cache *cache);

/* Starts afresh if the cache is nearly full. Keys from before are then void. */
void code_cache_make_room(struct code_cache *cache);

/* The block key for offset 0 in the contents with this hash. */
uint32_t code_cache_key(struct code_cache *cache, uint64_t hash);
/* The block of that key, made from the `size` bytes of `code` if need be. NULL if out of room. */
uint8_t *code_cache_block(struct code_cache *cache, uint32_t key, const uint8_t *code, size_t size);
