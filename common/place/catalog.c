#include "place/catalog.h"

static uint32_t path_number(struct catalog *catalog, struct span path)
{
	uint32_t number = names_add(&catalog->paths, path);

	if (number == catalog->facts.count)
		*ARRAY_PUSH(catalog->facts) = (struct path_facts){0};
	return number;
}

const char *catalog_path(struct catalog *catalog, struct span path)
{
	return names_string(&catalog->paths, path_number(catalog, path));
}

uint32_t catalog_module(struct catalog *catalog, struct span path, struct span space,
			const struct mapping_event *mapping)
{
	uint32_t number = path_number(catalog, path);
	struct path_facts *facts = &catalog->facts.items[number];

	if (mapping->id.size) {
		uint64_t key = hash_bytes(&mapping->id, sizeof(mapping->id)) + number;
		uint64_t *module = map_insert(&catalog->identified, key);

		if (!*module)
			*module = modules_append(catalog->modules, space, &mapping->id, path);
		return (uint32_t)*module;
	}
	if (!facts->module)
		facts->module = modules_append(catalog->modules, space, &facts->id, path);
	if (facts->inode && mapping->inode && facts->inode != mapping->inode &&
	    !catalog->replaced_path)
		catalog->replaced_path = xspandup(path);
	if (mapping->inode)
		facts->inode = mapping->inode;
	return facts->module;
}

uint32_t catalog_declare(struct catalog *catalog, struct span path, struct span space,
			 const struct build_id *id)
{
	uint32_t number = path_number(catalog, path);
	uint32_t module = modules_append(catalog->modules, space, id, path);

	if (!id->size)
		catalog->facts.items[number].module = module;
	return module;
}

void catalog_note_id(struct catalog *catalog, struct span path, const struct build_id *id)
{
	uint32_t number = path_number(catalog, module_path_of(path));
	struct path_facts *facts = &catalog->facts.items[number];

	if (!id->size || facts->id.size)
		return;
	facts->id = *id;
	if (facts->module)
		modules_set_id(catalog->modules, facts->module, id);
}

void catalog_end_recording(struct catalog *catalog)
{
	if (catalog->replaced_path)
		warning("%s was mapped with two inodes, so its samples may mix two builds; record with "
			"'perf record --buildid-mmap' to tell them apart",
			printable(catalog->replaced_path));
	free(catalog->replaced_path);
	names_release(&catalog->paths);
	ARRAY_RELEASE(catalog->facts);
	map_release(&catalog->identified);
	*catalog = (struct catalog){catalog->modules};
}
