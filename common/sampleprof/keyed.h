/*
 * An ARRAY in no order, whose items are found by their first field, a distinct 64-bit key. Most
 * are short and are searched; a long one gets a map.
 */
#pragma once

#include "base/cursor.h"
#include "base/map.h"
#include "base/memory.h"

#define KEYED(type)                                                \
	struct {                                                   \
		type *items;                                       \
		size_t count, capacity;                            \
		struct map *places; /* keys to indexes, or NULL */ \
	}

struct keyed_items {
	void *first;
	size_t count, size;
};

static inline void *keyed_find(struct keyed_items items, const struct map *places, uint64_t key)
{
	char *item = items.first;

	if (places) {
		const uint64_t *index = map_find(places, key);

		return index ? item + *index * items.size : NULL;
	}
	for (size_t i = 0; i < items.count; i++, item += items.size)
		if (word_at(item) == key)
			return item;
	return NULL;
}

/* Notes where the items from `index` on now lie. */
void keyed_note(struct keyed_items items, struct map **places, size_t index);
/* Puts the last item in the place of `item`. */
void keyed_fill_gap(struct keyed_items items, struct map *places, void *item);
void keyed_forget(struct map **places);

#define KEYED_ITEMS(array) \
	((struct keyed_items){(array).items, (array).count, sizeof(*(array).items)})

/* The item, or NULL. It moves when the array changes. */
#define KEYED_FIND(array, key) \
	((__typeof__((array).items))keyed_find(KEYED_ITEMS(array), (array).places, key))
#define KEYED_ADD(array, ...)              \
	(*ARRAY_PUSH(array) = __VA_ARGS__, \
	 keyed_note(KEYED_ITEMS(array), &(array).places, (array).count - 1))
#define KEYED_REMOVE(array, item) \
	(keyed_fill_gap(KEYED_ITEMS(array), (array).places, item), (array).count--)
/* After the items have been sorted or sifted. */
#define KEYED_RENEW(array) \
	(keyed_forget(&(array).places), keyed_note(KEYED_ITEMS(array), &(array).places, 0))
#define KEYED_RELEASE(array) (keyed_forget(&(array).places), ARRAY_RELEASE(array))
