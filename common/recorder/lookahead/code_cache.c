#include "recorder/lookahead/code_cache.h"

#include <string.h>

#include "recorder/lookahead/translate.h"

enum {
	CONTENTS_LIMIT = 1 << 18,
};

void code_cache_init(struct code_cache *cache, struct sandbox *box)
{
	*cache = (struct code_cache){.box = box, .code_size = sandbox_routines(box)->end};
}

void code_cache_release(struct code_cache *cache)
{
	map_release(&cache->keys);
}

static bool is_near(size_t used, size_t limit)
{
	return used > limit - limit / 16;
}

void code_cache_make_room(struct code_cache *cache)
{
	if (!is_near(cache->keys.count, CONTENTS_LIMIT) &&
	    !is_near(cache->block_count, BLOCK_LIMIT) && !is_near(cache->code_size, CODE_BYTES))
		return;
	memset(cache->box->block_slots, 0, sizeof(cache->box->block_slots));
	code_cache_release(cache);
	code_cache_init(cache, cache->box);
}

uint32_t code_cache_key(struct code_cache *cache, uint64_t hash)
{
	uint64_t *key = map_insert(&cache->keys, hash);

	if (!*key)
		*key = cache->keys.count << PAGE_SHIFT;
	return (uint32_t)*key;
}

/* The key's slot, or the free one where it would go. A search does not wrap round. */
static struct block_slot *find_slot(struct sandbox *box, uint32_t key)
{
	struct block_slot *slot = &box->block_slots[key >> BLOCK_KEY_SHIFT & (BLOCK_SLOTS - 1)];

	while (slot->key && slot->key != key)
		slot++;
	return slot;
}

uint8_t *code_cache_block(struct code_cache *cache, uint32_t key, const uint8_t *code, size_t size)
{
	struct sandbox *box = cache->box;
	struct block_slot *slot = find_slot(box, key);
	uint8_t *block = box->code + cache->code_size;

	if (slot->key)
		return box->code + slot->code_offset;
	if (cache->keys.count > CONTENTS_LIMIT || cache->block_count == BLOCK_LIMIT ||
	    cache->code_size > CODE_BYTES - BLOCK_BYTES_MAX)
		return NULL;
	*slot = (struct block_slot){.key = key, .code_offset = (uint32_t)cache->code_size};
	cache->block_count++;
	cache->code_size +=
		(size_t)(translate_block(box, block, code, size, key % PAGE_BYTES) - block);
	return block;
}
