#include "sampleprof/keyed.h"

enum {
	LONGEST_SEARCH = 16
};

static char *item_at(struct keyed_items items, size_t index)
{
	return (char *)items.first + index * items.size;
}

void keyed_note(struct keyed_items items, struct map **places, size_t index)
{
	if (!*places && items.count > LONGEST_SEARCH) {
		*places = xcalloc(1, sizeof(**places));
		index = 0;
	}
	for (; *places && index < items.count; index++)
		*map_insert(*places, word_at(item_at(items, index))) = index;
}

void keyed_fill_gap(struct keyed_items items, struct map *places, void *item)
{
	const char *last = item_at(items, items.count - 1);

	if (places) {
		*map_insert(places, word_at(last)) =
			(size_t)((char *)item - item_at(items, 0)) / items.size;
		map_remove(places, word_at(item));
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
