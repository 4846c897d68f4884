#include "recording/file_census.h"

/* With xino, overlayfs puts the number of the layer above an inode's own bits. */
#define INODE_MASK ((UINT64_C(1) << 48) - 1)

/*
 * One file has many stamps. Mappings that perf found in /proc have no generation. Through overlayfs
 * or btrfs, the device may be an anonymous one, of major 0, which differs from mount to mount.
 */
static bool may_be_one_file(const struct file_stamp *a, const struct file_stamp *b)
{
	return (!a->major || !b->major || (a->major == b->major && a->minor == b->minor)) &&
	       (!a->generation || !b->generation || a->generation == b->generation);
}

static void fill_gaps(struct file_stamp *known, const struct file_stamp *seen)
{
	if (!known->major) {
		known->major = seen->major;
		known->minor = seen->minor;
	}
	if (!known->generation)
		known->generation = seen->generation;
}

/* An inode's number is used again only once its file is gone, so only the newest can be meant. */
static uint64_t file_of_new_stamp(struct file_census *census, uint64_t path_hash,
				  const struct file_stamp *stamp)
{
	uint64_t *newest =
		map_insert(&census->newest_by_inode, path_hash + (stamp->inode & INODE_MASK));

	if (*newest && may_be_one_file(&census->files.items[*newest - 1].stamp, stamp)) {
		fill_gaps(&census->files.items[*newest - 1].stamp, stamp);
		return *newest;
	}
	uint64_t *count = map_insert(&census->count_by_path, path_hash);

	*ARRAY_PUSH(census->files) = (struct known_file){.stamp = *stamp, .rank = (uint32_t)*count};
	++*count;
	return *newest = census->files.count;
}

static uint32_t rank_of(struct file_census *census, const struct mapping_event *mapping)
{
	static_assert(sizeof(struct file_stamp) == 24, "a stamp has no padding to hash");
	struct span path = module_path_of(mapping->path);
	uint64_t path_hash = hash_bytes(path.at, span_length(path));
	uint64_t *file = map_insert(
		&census->by_stamp, path_hash + hash_bytes(&mapping->stamp, sizeof(mapping->stamp)));

	if (!*file)
		*file = file_of_new_stamp(census, path_hash, &mapping->stamp);
	return census->files.items[*file - 1].rank;
}

/* A build id says more than a stamp, and a stream's mappings may have their ranks already. */
static bool needs_rank(const struct mapping_event *mapping)
{
	return mapping->use == MAPPING_CODE && mapping->stamp.inode && !mapping->id.size &&
	       !mapping->rank;
}

void file_census_follow(struct file_census *census, struct batch *batch)
{
	ARRAY_EACH(event, batch->events) {
		if (event->type == EVENT_RECORDING)
			file_census_release(census);
		else if (event->type == EVENT_MAPPING && needs_rank(&event->mapping))
			event->mapping.rank = rank_of(census, &event->mapping);
	}
}

void file_census_release(struct file_census *census)
{
	ARRAY_RELEASE(census->files);
	map_release(&census->by_stamp);
	map_release(&census->newest_by_inode);
	map_release(&census->count_by_path);
}
