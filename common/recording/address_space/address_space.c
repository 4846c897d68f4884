#include "recording/address_space/address_space.h"

#include "base/names.h"

struct address_space *address_space_share(struct address_space *space)
{
	if (space)
		space->users++;
	return space;
}

void address_space_release(struct address_space **space)
{
	if (*space && !--(*space)->users) {
		mapping_tree_release(&(*space)->mappings);
		mapping_tree_release(&(*space)->by_path);
		free(*space);
	}
	*space = NULL;
}

static struct address_space *make_changeable(struct address_space **shared)
{
	if (*shared && (*shared)->users == 1)
		return *shared;
	struct address_space *space = xmalloc(sizeof(*space));

	*space = *shared ? **shared : (struct address_space){0};
	space->users = 1;
	mapping_tree_share(space->mappings);
	mapping_tree_share(space->by_path);
	address_space_release(shared);
	return *shared = space;
}

/* It leaves room for its entry's end. */
static uint64_t path_hash(struct span path)
{
	return hash_bytes(path.at, span_length(path)) >> 1;
}

static bool is_of_file(const struct mapping *mapping, struct span path)
{
	return mapping && mapping->path && span_is(path, mapping->path);
}

const struct mapping *address_space_find_named(const struct address_space *space, struct span path)
{
	const struct mapping *entry =
		space ? mapping_tree_find(space->by_path, path_hash(path)) : NULL;

	if (!entry)
		return NULL;
	const struct mapping *mapping = address_space_find(space, entry->bias);

	if (is_of_file(mapping, path))
		return mapping;
	/* That address has been mapped over, but some of the file may be left. */
	mapping = address_space_seek(space, 0);
	while (mapping && !is_of_file(mapping, path))
		mapping = address_space_seek(space, mapping->end);
	return mapping;
}

/* A file goes by its lowest address, for as long as it is there. */
static void note_path(struct address_space *space, const struct mapping *mapping)
{
	struct span path = span_of(mapping->path);
	uint64_t hash = path_hash(path);
	const struct mapping *entry = mapping_tree_find(space->by_path, hash);

	if (!entry || mapping->start < entry->bias ||
	    !is_of_file(address_space_find(space, entry->bias), path))
		mapping_tree_put(
			&space->by_path,
			&(struct mapping){.start = hash, .end = hash + 1, .bias = mapping->start});
}

static void check_count(const struct address_space *space)
{
	if (mapping_tree_count(space->mappings) > MAPPING_LIMIT)
		die("a process has more than the limit of %d mappings", MAPPING_LIMIT);
}

void address_space_map(struct address_space **shared, const struct mapping *mapping)
{
	struct address_space *space = make_changeable(shared);

	mapping_tree_put(&space->mappings, mapping);
	check_count(space);
	if (mapping_is_code(mapping) && mapping->path) {
		space->offset_limit = MAX(space->offset_limit, mapping->end + mapping->bias);
		note_path(space, mapping);
	}
}

void address_space_unmap(struct address_space **shared, uint64_t start, uint64_t end)
{
	if (!*shared)
		return;
	mapping_tree_clear(&make_changeable(shared)->mappings, start, end);
	check_count(*shared);
}
