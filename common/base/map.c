#include "base/map.h"

#include "base/memory.h"

static size_t home_of(const struct map *map, uint64_t key)
{
	key = (key ^ key >> 32) * 0x9e3779b97f4a7c15;
	return (key ^ key >> 32) & (map->capacity - 1);
}

/* The key's slot, or the empty one where it would go. */
static struct map_slot *probe(const struct map *map, uint64_t key)
{
	size_t index = home_of(map, key);

	while (map->slots[index].used && map->slots[index].key != key)
		index = (index + 1) & (map->capacity - 1);
	return &map->slots[index];
}

uint64_t *map_find(const struct map *map, uint64_t key)
{
	struct map_slot *slot = map->count ? probe(map, key) : NULL;

	return slot && slot->used ? &slot->value : NULL;
}

void map_prefetch(const struct map *map, uint64_t key)
{
	if (map->count)
		__builtin_prefetch(&map->slots[home_of(map, key)]);
}

static void grow(struct map *map)
{
	struct map old = *map;

	map->capacity = MAX(16, 2 * old.capacity);
	map->slots = xcalloc(map->capacity, sizeof(*map->slots));
	memory_prefer_huge(map->slots, map->capacity * sizeof(*map->slots));
	for (size_t i = 0; i < old.capacity; i++)
		if (old.slots[i].used)
			*probe(map, old.slots[i].key) = old.slots[i];
	free(old.slots);
}

uint64_t *map_insert(struct map *map, uint64_t key)
{
	if (2 * map->count >= map->capacity)
		grow(map);
	struct map_slot *slot = probe(map, key);

	if (!slot->used) {
		*slot = (struct map_slot){.key = key, .used = true};
		map->count++;
	}
	return &slot->value;
}

void map_remove(struct map *map, uint64_t key)
{
	if (!map_find(map, key))
		return;
	size_t mask = map->capacity - 1, hole = (size_t)(probe(map, key) - map->slots);

	/* Later keys move back over the hole, so that no probe stops short of them. */
	for (size_t next = (hole + 1) & mask; map->slots[next].used; next = (next + 1) & mask) {
		if (((next - home_of(map, map->slots[next].key)) & mask) >=
		    ((next - hole) & mask)) {
			map->slots[hole] = map->slots[next];
			hole = next;
		}
	}
	map->slots[hole].used = false;
	map->count--;
}

void map_release(struct map *map)
{
	free(map->slots);
	*map = (struct map){0};
}
