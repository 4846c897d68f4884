/* A set of byte strings, numbered from 0 as they are first seen. It starts zeroed. */
#pragma once

#include "base/memory.h"
#include "base/span.h"

#define NAME_ABSENT UINT32_MAX
#define NAMES_AT_ONCE 32

struct names {
	ARRAY(struct span) texts; /* each ends in a NUL and never moves */
	uint64_t *slots;
	size_t capacity;
	ARRAY(char *) blocks;
	char *spare, *spare_end;
};

uint32_t names_add(struct names *names, struct span text);
/* The same for up to NAMES_AT_ONCE, whose cache misses then overlap. */
void names_add_several(struct names *names, const struct span *texts, size_t count,
		       uint32_t *numbers);
uint32_t names_find(const struct names *names, struct span text);
/* The numbers, in the byte order of their strings. The caller frees the array. */
uint32_t *names_sorted(const struct names *names);
/* Renumbers the strings in that order. Returns each old number's new one, to be freed. */
uint32_t *names_sort(struct names *names);
void names_release(struct names *names);

static inline const char *names_string(const struct names *names, uint32_t number)
{
	return names->texts.items[number].at;
}

uint64_t hash_bytes(const void *bytes, size_t size);
