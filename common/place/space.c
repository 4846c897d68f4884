#include "place/space.h"

size_t space_seek(const struct space *space, uint64_t address)
{
	size_t low = 0, high = space_count(space);

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (space->mappings[middle].end <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

const struct mapping *space_find(const struct space *space, uint64_t address)
{
	size_t index = space_seek(space, address);

	if (index == space_count(space) || space->mappings[index].start > address)
		return NULL;
	return &space->mappings[index];
}

struct space *space_share(struct space *space)
{
	if (space)
		space->users++;
	return space;
}

void space_release(struct space **space)
{
	if (*space && !--(*space)->users) {
		free((*space)->room);
		free(*space);
	}
	*space = NULL;
}

/* Spare room on both sides, because the kernel hands out addresses downwards. */
static bool has_room(const struct space *space)
{
	size_t before = (size_t)(space->mappings - space->room);

	return before >= 2 && space->capacity - before - space->count >= 2;
}

static struct space *make_changeable(struct space **shared)
{
	struct space *old = *shared;

	if (old && old->users == 1 && has_room(old))
		return old;
	struct space *space = xmalloc(sizeof(*space));

	*space = old ? *old : (struct space){0};
	space->users = 1;
	space->capacity = 2 * space->count + 8;
	space->room = xreallocarray(NULL, space->capacity, sizeof(*space->room));
	space->mappings = space->room + (space->capacity - space->count) / 2;
	if (old)
		memcpy(space->mappings, old->mappings, space->count * sizeof(*space->mappings));
	space_release(shared);
	return *shared = space;
}

/* Puts `pieces` in the place of the mappings from `first` up to `last`, moving the shorter side. */
static void splice(struct space *space, size_t first, size_t last, const struct mapping *pieces,
		   size_t count)
{
	ptrdiff_t growth = (ptrdiff_t)count - (ptrdiff_t)(last - first);

	if (growth && first < space->count - last) {
		memmove(space->mappings - growth, space->mappings, first * sizeof(*pieces));
		space->mappings -= growth;
	} else if (growth) {
		memmove(space->mappings + first + count, space->mappings + last,
			(space->count - last) * sizeof(*pieces));
	}
	memcpy(space->mappings + first, pieces, count * sizeof(*pieces));
	space->count += (size_t)growth;
}

static void replace(struct space **shared, uint64_t start, uint64_t end,
		    const struct mapping *mapping)
{
	size_t first = space_seek(*shared, start), last = first, count = 0;
	struct mapping pieces[3];

	while (last < space_count(*shared) && (*shared)->mappings[last].start < end)
		last++;
	if (first == last && !mapping)
		return;
	struct space *space = make_changeable(shared);

	if (first < last && space->mappings[first].start < start) {
		pieces[count] = space->mappings[first];
		pieces[count++].end = start;
	}
	if (mapping)
		pieces[count++] = *mapping;
	if (first < last && space->mappings[last - 1].end > end) {
		pieces[count] = space->mappings[last - 1];
		pieces[count++].start = end;
	}
	splice(space, first, last, pieces, count);
	if (space->count > MAPPING_LIMIT)
		die("a process has more than the limit of %d mappings", MAPPING_LIMIT);
}

void space_map(struct space **space, const struct mapping *mapping)
{
	replace(space, mapping->start, mapping->end, mapping);
	if (mapping_is_code(mapping))
		(*space)->offset_limit = MAX((*space)->offset_limit, mapping->end + mapping->bias);
}

void space_unmap(struct space **space, uint64_t start, uint64_t end)
{
	replace(space, start, end, NULL);
}
