/* This module owns xxHash. */
#include "base/names.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

enum {
	FIRST_BLOCK = 1 << 10,
	BLOCK_DOUBLINGS = 10,
	PREFETCH_STEP = 64,
};

/* A slot is 0, or the top half of the string's hash above its number plus one. */
#define HASH_HALF (UINT64_C(0xffffffff) << 32)

uint64_t hash_bytes(const void *bytes, size_t size)
{
	return XXH3_64bits(size ? bytes : "", size);
}

static uint64_t *probe(const struct names *names, struct span text, uint64_t hash)
{
	for (size_t index = hash >> 32;; index++) {
		uint64_t *slot = &names->slots[index & (names->capacity - 1)];

		if (!*slot || ((*slot & HASH_HALF) == (hash & HASH_HALF) &&
			       span_equal(names->texts.items[(uint32_t)*slot - 1], text)))
			return slot;
	}
}

static void grow(struct names *names)
{
	size_t capacity = MAX(16, 2 * names->capacity);
	uint64_t *slots = xcalloc(capacity, sizeof(*slots));

	for (size_t i = 0; i < names->capacity; i++) {
		size_t index = names->slots[i] >> 32;

		if (!names->slots[i])
			continue;
		while (slots[index & (capacity - 1)])
			index++;
		slots[index & (capacity - 1)] = names->slots[i];
	}
	free(names->slots);
	names->slots = slots;
	names->capacity = capacity;
}

static struct span keep(struct names *names, struct span text)
{
	size_t length = span_length(text);

	if (length >= (size_t)(names->spare_end - names->spare)) {
		size_t size =
			length + ((size_t)FIRST_BLOCK << MIN(names->blocks.count, BLOCK_DOUBLINGS));

		names->spare = xmalloc(size);
		names->spare_end = names->spare + size;
		*ARRAY_PUSH(names->blocks) = names->spare;
	}
	char *copy = names->spare;

	if (length)
		memcpy(copy, text.at, length);
	copy[length] = '\0';
	names->spare += length + 1;
	return (struct span){copy, copy + length};
}

static uint32_t add_hashed(struct names *names, struct span text, uint64_t hash)
{
	if (2 * names->texts.count >= names->capacity)
		grow(names);
	uint64_t *slot = probe(names, text, hash);

	if (!*slot) {
		if (names->texts.count == INT32_MAX)
			die("more than %d distinct names", INT32_MAX);
		struct span copy = keep(names, text);

		*ARRAY_PUSH(names->texts) = copy;
		*slot = (hash & HASH_HALF) | names->texts.count;
	}
	return (uint32_t)*slot - 1;
}

uint32_t names_add(struct names *names, struct span text)
{
	return add_hashed(names, text, hash_bytes(text.at, span_length(text)));
}

/* Judging by the hash alone; NAME_ABSENT if none has it. */
static uint32_t likely_number(const struct names *names, uint64_t hash)
{
	for (size_t index = hash >> 32;; index++) {
		uint64_t slot = names->slots[index & (names->capacity - 1)];

		if (!slot || (slot & HASH_HALF) == (hash & HASH_HALF))
			return (uint32_t)slot - 1;
	}
}

static void prefetch_text(struct span text)
{
	for (size_t at = 0; at < span_length(text); at += PREFETCH_STEP)
		__builtin_prefetch(text.at + at);
	__builtin_prefetch(text.end);
}

/* A lookup misses three times in a row: on the slot, on the span and on the bytes. */
void names_add_several(struct names *names, const struct span *texts, size_t count,
		       uint32_t *numbers)
{
	uint64_t hashes[NAMES_AT_ONCE];

	if (!names->capacity)
		grow(names);
	for (size_t i = 0; i < count; i++) {
		hashes[i] = hash_bytes(texts[i].at, span_length(texts[i]));
		__builtin_prefetch(&names->slots[hashes[i] >> 32 & (names->capacity - 1)]);
	}
	for (size_t i = 0; i < count; i++)
		if ((numbers[i] = likely_number(names, hashes[i])) != NAME_ABSENT)
			__builtin_prefetch(&names->texts.items[numbers[i]]);
	for (size_t i = 0; i < count; i++)
		if (numbers[i] != NAME_ABSENT)
			prefetch_text(names->texts.items[numbers[i]]);
	for (size_t i = 0; i < count; i++)
		numbers[i] = add_hashed(names, texts[i], hashes[i]);
}

uint32_t names_find(const struct names *names, struct span text)
{
	if (!names->capacity)
		return NAME_ABSENT;
	return (uint32_t)*probe(names, text, hash_bytes(text.at, span_length(text))) - 1;
}

static int compare_numbers(const void *a, const void *b, void *context)
{
	const struct span *texts = context;
	struct span left = texts[*(const uint32_t *)a], right = texts[*(const uint32_t *)b];
	int order = memcmp(left.at, right.at, MIN(span_length(left), span_length(right)));

	return order ? order : COMPARE(span_length(left), span_length(right));
}

uint32_t *names_sorted(const struct names *names)
{
	uint32_t *numbers = xcalloc(names->texts.count, sizeof(*numbers));

	for (uint32_t i = 0; i < names->texts.count; i++)
		numbers[i] = i;
	uint32_t ordered = 1;

	while (ordered < names->texts.count &&
	       compare_numbers(&numbers[ordered - 1], &numbers[ordered], names->texts.items) < 0)
		ordered++;
	if (ordered < names->texts.count)
		qsort_r(numbers, names->texts.count, sizeof(*numbers), compare_numbers,
			names->texts.items);
	return numbers;
}

/* The bytes move too, so that a walk in order is a walk through memory. */
static void rearrange(struct names *names, const uint32_t *order, const uint32_t *renumbered)
{
	struct names sorted = {.slots = names->slots, .capacity = names->capacity};

	for (size_t i = 0; i < names->texts.count; i++) {
		struct span copy = keep(&sorted, names->texts.items[order[i]]);

		*ARRAY_PUSH(sorted.texts) = copy;
	}
	for (uint64_t *slot = sorted.slots; slot < sorted.slots + sorted.capacity; slot++)
		if (*slot)
			*slot = (*slot & HASH_HALF) | (renumbered[(uint32_t)*slot - 1] + 1);
	names->slots = NULL;
	names_release(names);
	*names = sorted;
}

uint32_t *names_sort(struct names *names)
{
	uint32_t *order = names_sorted(names);
	uint32_t *renumbered = xcalloc(names->texts.count, sizeof(*renumbered));
	bool has_changed = false;

	for (uint32_t i = 0; i < names->texts.count; i++) {
		renumbered[order[i]] = i;
		has_changed |= order[i] != i;
	}
	if (has_changed)
		rearrange(names, order, renumbered);
	free(order);
	return renumbered;
}

void names_release(struct names *names)
{
	ARRAY_EACH(block, names->blocks)
		free(*block);
	ARRAY_RELEASE(names->blocks);
	ARRAY_RELEASE(names->texts);
	free(names->slots);
	*names = (struct names){0};
}
