#include "base/sort.h"

#include "base/cursor.h"
#include "base/memory.h"

enum {
	DIGIT_BITS = 10,
	DIGITS = 1 << DIGIT_BITS,
	FEW = 48,
	HASH_BITS = 56, /* keys that vary in this many bits are taken for hashes */
};

static void insertion_sort(struct sort_key *keys, size_t count)
{
	for (size_t i = 1; i < count; i++) {
		struct sort_key moving = keys[i];
		size_t place = i;

		for (; place && keys[place - 1].key > moving.key; place--)
			keys[place] = keys[place - 1];
		keys[place] = moving;
	}
}

static void distribute(struct sort_key *to, const struct sort_key *from, size_t count, int shift)
{
	size_t starts[DIGITS] = {0}, total = 0;

	for (size_t i = 0; i < count; i++)
		starts[from[i].key >> shift & (DIGITS - 1)]++;
	for (size_t digit = 0; digit < DIGITS; digit++) {
		total += starts[digit];
		starts[digit] = total - starts[digit];
	}
	for (size_t i = 0; i < count; i++)
		to[starts[from[i].key >> shift & (DIGITS - 1)]++] = from[i];
}

/* The top digit spreads hashes so evenly that one pass does the work of seven. */
static void sort_hashes(struct sort_key *keys, struct sort_key *spare, size_t count, int shift)
{
	distribute(spare, keys, count, shift);
	memcpy(keys, spare, count * sizeof(*keys));
	for (size_t first = 0, end = 1; first < count; first = end++) {
		uint64_t varying = 0;

		for (; end < count && keys[end].key >> shift == keys[first].key >> shift; end++)
			varying |= keys[end].key ^ keys[first].key;
		if (varying && end - first > FEW)
			sort_hashes(keys + first, spare, end - first, MAX(shift - DIGIT_BITS, 0));
		else if (varying)
			insertion_sort(keys + first, end - first);
	}
}

void sort_keys(struct sort_key *keys, size_t count)
{
	uint64_t varying = 0;
	bool sorted = true;

	if (count <= FEW) {
		insertion_sort(keys, count);
		return;
	}
	for (size_t i = 1; i < count; i++) {
		varying |= keys[i].key ^ keys[0].key;
		sorted &= keys[i - 1].key <= keys[i].key;
	}
	if (sorted)
		return;
	struct sort_key *spare = xreallocarray(NULL, count, sizeof(*spare));
	struct sort_key *from = keys, *to = spare;

	memory_prefer_huge(spare, count * sizeof(*spare));
	if (__builtin_popcountll(varying) >= HASH_BITS) {
		sort_hashes(keys, spare, count, 64 - DIGIT_BITS);
		varying = 0;
	}
	while (varying) {
		int shift = __builtin_ctzll(varying);
		struct sort_key *filled = to;

		distribute(to, from, count, shift);
		to = from;
		from = filled;
		varying &= ~((uint64_t)(DIGITS - 1) << shift);
	}
	if (from != keys)
		memcpy(keys, from, count * sizeof(*keys));
	free(spare);
}

void sort_items(void *items, size_t count, size_t size, size_t key_at, bool descending)
{
	if (count < 2)
		return;
	char *unsorted = memcpy(xreallocarray(NULL, count, size), items, count * size);
	struct sort_key *order = xreallocarray(NULL, count, sizeof(*order));

	for (size_t i = 0; i < count; i++) {
		uint64_t key = word_at(unsorted + i * size + key_at);

		order[i] = (struct sort_key){descending ? ~key : key, i};
	}
	sort_keys(order, count);
	for (size_t i = 0; i < count; i++)
		memcpy((char *)items + i * size, unsorted + order[i].item * size, size);
	free(order);
	free(unsorted);
}
