#include "sampleprof/keyed.h"

enum {
	LONGEST_SEARCH = 16
};

static char *item_at(struct keyed_items items, size_t index)
{
	return (char *)items.first + index * items.size;
}

static uint64_t key_of(const void *item)
{
	uint64_t key;

	memcpy(&key, item, sizeof(key));
	return key;
}

void *keyed_find(struct keyed_items items, const struct map *places, uint64_t key)
{
	if (places) {
		const uint64_t *index = map_find(places, key);

		return index ? item_at(items, *index) : NULL;
	}
	for (size_t i = 0; i < items.count; i++)
		if (key_of(item_at(items, i)) == key)
			return item_at(items, i);
	return NULL;
}

void keyed_note(struct keyed_items items, struct map **places, size_t index)
{
	if (!*places && items.count > LONGEST_SEARCH) {
		*places = xcalloc(1, sizeof(**places));
		index = 0;
	}
	for (; *places && index < items.count; index++)
		*map_insert(*places, key_of(item_at(items, index))) = index;
}

void keyed_fill_gap(struct keyed_items items, struct map *places, void *item)
{
	const char *last = item_at(items, items.count - 1);

	if (places) {
		*map_insert(places, key_of(last)) =
			(size_t)((char *)item - item_at(items, 0)) / items.size;
		map_remove(places, key_of(item));
	}
	memmove(item, last, items.size);
}

void keyed_forget(struct map **places)
{
	if (*places)
		map_release(*places);
	free(*places);
	*places = NULL;
}
