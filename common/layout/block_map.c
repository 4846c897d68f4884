/*
 * The section is a run of functions. U is a ULEB128, and what is in brackets depends on the version
 * or on a feature.
 *	function:  version (1), features (1; from version 5, 2), [U ranges], the ranges, [estimates]
 *	range:     address, U blocks, the blocks
 *	block:     [U id], U gap, [U calls, and a U for each], U size, U flags, [hash (8)]
 *
 * A block's gap counts from the end of the block before, its size from the end of its last call,
 * and each call's number from the call before. clang 14's section has a type of its own, no version
 * or features, and gaps from the function's start.
 */
#include "layout/block_map.h"

#include "base/cursor.h"
#include "base/search.h"
#include "binary/relocatable.h"

enum {
	SECTION_TYPE_UNVERSIONED = 0x6fff4c08,
	SECTION_TYPE = 0x6fff4c0a,
	VERSION_WITH_GAPS = 1,
	VERSION_WITH_WIDE_FEATURES = 5,
	NEWEST_VERSION = 5,
};

enum feature {
	HAS_ENTRY_COUNT = 1 << 0,
	HAS_FREQUENCIES = 1 << 1,
	HAS_PROBABILITIES = 1 << 2,
	HAS_RANGES = 1 << 3,
	OMITS_BLOCKS = 1 << 4,
	HAS_CALL_ENDS = 1 << 5,
	HAS_HASHES = 1 << 6,
	HAS_POST_LINK_COUNTS = 1 << 7,
	KNOWN_FEATURES = (1 << 8) - 1,
};

struct map_reader {
	struct block_map *map;
	const struct elf_file *file;
	struct cursor in;
	unsigned version, features;
};

static uint32_t take_number(struct map_reader *reader)
{
	uint64_t number = cursor_uleb128(&reader->in);

	reader->in.failed |= number > UINT32_MAX;
	return (uint32_t)number;
}

static void skip_numbers(struct cursor *in, uint64_t count)
{
	for (; count && !in->failed; count--)
		cursor_uleb128(in);
}

/* `origin` is what its gap counts from. */
static struct mapped_block take_block(struct map_reader *reader, uint32_t position, uint64_t origin)
{
	struct mapped_block block = {.function = (uint32_t)reader->map->functions.count};
	uint64_t size = 0;

	block.id = reader->version >= BLOCK_MAP_WITH_IDS ? take_number(reader) : position;
	block.vaddr = origin + take_number(reader);
	for (uint32_t calls = reader->features & HAS_CALL_ENDS ? take_number(reader) : 0;
	     calls && !reader->in.failed; calls--)
		size += take_number(reader);
	size += take_number(reader);
	reader->in.failed |= size > UINT32_MAX;
	block.size = (uint32_t)size;
	block.flags = (uint8_t)take_number(reader);
	cursor_take(&reader->in, reader->features & HAS_HASHES ? sizeof(uint64_t) : 0);
	return block;
}

/* Returns how many blocks it has, listed or not. */
static uint32_t read_range(struct map_reader *reader)
{
	unsigned word = reader->file->image.at[EI_CLASS] == ELFCLASS32 ? 4 : 8;
	uint64_t origin = cursor_unsigned(&reader->in, word);
	uint32_t count = take_number(reader);

	for (uint32_t i = 0; i < count && !reader->in.failed && !(reader->features & OMITS_BLOCKS);
	     i++) {
		struct mapped_block block = take_block(reader, i, origin);

		if (reader->version >= VERSION_WITH_GAPS)
			origin = block.vaddr + block.size;
		block.ends_range = i + 1 == count;
		*ARRAY_PUSH(reader->map->blocks) = block;
	}
	return count;
}

/* What the compiler believed of the function's entry, of each block, and of its ways out. */
static void skip_estimates(struct map_reader *reader, uint64_t blocks)
{
	unsigned features = reader->features, post_link = !!(features & HAS_POST_LINK_COUNTS);
	struct cursor *in = &reader->in;

	skip_numbers(in, !!(features & HAS_ENTRY_COUNT));
	for (; blocks && !in->failed && features & (HAS_FREQUENCIES | HAS_PROBABILITIES);
	     blocks--) {
		if (features & HAS_FREQUENCIES)
			skip_numbers(in, 1 + post_link);
		if (features & HAS_PROBABILITIES)
			skip_numbers(in, (uint64_t)take_number(reader) * (2 + post_link));
	}
}

static void read_version(struct map_reader *reader)
{
	const char *path = reader->file->path;

	reader->version = (unsigned)cursor_unsigned(&reader->in, 1);
	if (reader->version > NEWEST_VERSION)
		die("%s: its basic-block address map has version %u, and we know those up to %d, which clang 22 writes",
		    printable(path), reader->version, NEWEST_VERSION);
	reader->features = (unsigned)cursor_unsigned(
		&reader->in, reader->version >= VERSION_WITH_WIDE_FEATURES ? 2 : 1);
	if (reader->features & ~KNOWN_FEATURES)
		die("%s: its basic-block address map has features that we do not know: %#x",
		    printable(path), reader->features & ~KNOWN_FEATURES);
}

static void read_function(struct map_reader *reader)
{
	struct block_map *map = reader->map;
	size_t first = map->blocks.count;
	uint64_t blocks = 0;

	for (uint32_t ranges = reader->features & HAS_RANGES ? take_number(reader) : 1;
	     ranges && !reader->in.failed; ranges--)
		blocks += read_range(reader);
	skip_estimates(reader, blocks);
	if (reader->in.failed || map->blocks.count > UINT32_MAX)
		die("%s: its basic-block address map is damaged", printable(reader->file->path));
	map->version = MIN(map->version, reader->version);
	if (map->blocks.count > first)
		*ARRAY_PUSH(map->functions) =
			(struct mapped_function){.vaddr = map->blocks.items[first].vaddr,
						 .first = (uint32_t)first,
						 .count = (uint32_t)(map->blocks.count - first)};
}

static void read_section(struct block_map *map, const struct elf_file *file,
			 const struct elf_section *section)
{
	struct map_reader reader = {
		.map = map, .file = file, .in = cursor_of(section->bytes, section->size)};

	if (section->flags & SHF_COMPRESSED)
		die("%s: its basic-block address map is compressed", printable(file->path));
	if (section->relocations) {
		free(map->patched);
		map->patched = memcpy(xmalloc(section->size + 1), section->bytes, section->size);
		relocatable_patch(file, section, map->patched, section->size);
		reader.in = cursor_of(map->patched, section->size);
	}
	while (cursor_left(&reader.in)) {
		if (section->type == SECTION_TYPE)
			read_version(&reader);
		read_function(&reader);
	}
}

static void read_sections(struct block_map *map, const struct elf_file *file)
{
	ARRAY_EACH(section, file->sections)
		if (section->bytes &&
		    (section->type == SECTION_TYPE || section->type == SECTION_TYPE_UNVERSIONED))
			read_section(map, file, section);
}

/* Functions that the linker has folded into one are listed once each. The first stands for all. */
static void index_blocks(struct block_map *map)
{
	uint64_t reach = 0;

	ARRAY_EACH(block, map->blocks)
		if (block->size)
			*ARRAY_PUSH(map->by_address) =
				(struct sort_key){block->vaddr, block_map_index(map, block)};
	ARRAY_SORT_BY(map->by_address, key);
	size_t kept = 0;

	ARRAY_EACH(entry, map->by_address) {
		if (entry->key < reach)
			continue;
		reach = entry->key + map->blocks.items[entry->item].size;
		map->by_address.items[kept++] = *entry;
	}
	map->by_address.count = kept;
}

void block_map_read(struct block_map *map, const struct elf_file *file)
{
	map->version = NEWEST_VERSION;
	read_sections(map, file);
	if (!map->blocks.count && file->debug)
		read_sections(map, file->debug);
	if (!map->blocks.count)
		die("%s has no basic-block address map; build it with clang's -fbasic-block-address-map, which before clang 20 is -fbasic-block-sections=labels",
		    printable(file->path));
	index_blocks(map);
}

void block_map_release(struct block_map *map)
{
	ARRAY_RELEASE(map->functions);
	ARRAY_RELEASE(map->blocks);
	ARRAY_RELEASE(map->by_address);
	free(map->patched);
	*map = (struct block_map){0};
}

const struct mapped_block *block_map_holding(const struct block_map *map, uint64_t vaddr)
{
	const struct sort_key *entry = ARRAY_FLOOR(map->by_address, key, vaddr);
	const struct mapped_block *block = entry ? &map->blocks.items[entry->item] : NULL;

	return block && vaddr - block->vaddr < block->size ? block : NULL;
}

const struct mapped_block *block_map_target(const struct block_map *map, uint64_t vaddr)
{
	const struct mapped_block *block = block_map_holding(map, vaddr);

	while (block && block > map->blocks.items && block[-1].vaddr == vaddr &&
	       !block[-1].ends_range)
		block--;
	return block;
}
