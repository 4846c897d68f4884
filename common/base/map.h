/* A hash table from 64-bit keys to 64-bit values. It starts zeroed. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct map_slot {
	uint64_t key, value;
	bool used;
};

/* To visit every pair, walk `slots` up to `capacity`. */
struct map {
	struct map_slot *slots;
	size_t count, capacity;
};

/* The value's place, good until the next change; NULL for an absent key. */
uint64_t *map_find(const struct map *map, uint64_t key);
/* The same, but an absent key is added with the value 0. */
uint64_t *map_insert(struct map *map, uint64_t key);
/* Starts to fetch the key's slot into the cache. */
void map_prefetch(const struct map *map, uint64_t key);
void map_remove(struct map *map, uint64_t key);
void map_release(struct map *map);
