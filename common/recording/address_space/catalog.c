#include "recording/address_space/catalog.h"

#include <inttypes.h>

#define FILE_MARK " (file "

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

/* The caller frees it. */
static char *marked_path(struct span path, uint32_t file)
{
	return xasprintf("%.*s" FILE_MARK "%" PRIu32 ")", (int)span_length(path), path.at, file);
}

static void rename_first_file(struct catalog *catalog, uint32_t module)
{
	char *path = marked_path(span_of(modules_at(catalog->modules, module)->path), 1);

	modules_set_path(catalog->modules, module, span_of(path));
	modules_set_id(catalog->modules, module, &(struct build_id){0});
	free(path);
	catalog->news.renamed_module = module;
}

static void make_ambiguous(struct catalog *catalog, struct path_facts *facts)
{
	facts->is_ambiguous = true;
	if (!facts->module)
		return;
	rename_first_file(catalog, facts->module);
	catalog->news.ambiguous_files++;
	facts->module = MODULE_NONE;
}

static void compare_id(struct catalog *catalog, struct path_facts *facts, const struct build_id *id)
{
	if (!facts->first_id.size)
		facts->first_id = *id;
	else if (!build_id_matches(&facts->first_id, id))
		make_ambiguous(catalog, facts);
}

static uint32_t add_file_without_id(struct catalog *catalog, struct path_facts *facts,
				    struct span path, struct span space)
{
	if (++facts->files > 1)
		make_ambiguous(catalog, facts);
	if (!facts->is_ambiguous)
		return facts->module =
			       modules_append(catalog->modules, space, &facts->listed_id, path);
	char *marked = marked_path(path, facts->files);
	uint32_t module =
		modules_append(catalog->modules, space, &(struct build_id){0}, span_of(marked));

	free(marked);
	catalog->news.ambiguous_files++;
	return module;
}

uint32_t catalog_module(struct catalog *catalog, struct span path, struct span space,
			const struct mapping_event *mapping)
{
	const struct build_id *id = &mapping->id;
	uint32_t number = path_number(catalog, path);
	struct path_facts *facts = &catalog->facts.items[number];
	uint64_t *module =
		id->size ? map_insert(&catalog->identified, hash_bytes(id, sizeof(*id)) + number)
			 : map_insert(&catalog->ranked, (uint64_t)mapping->rank << 32 | number);

	if (!*module && id->size) {
		compare_id(catalog, facts, id);
		*module = modules_append(catalog->modules, space, id, path);
	} else if (!*module) {
		*module = add_file_without_id(catalog, facts, path, space);
	}
	return (uint32_t)*module;
}

uint32_t catalog_jit_module(struct catalog *catalog, struct jit_module jit)
{
	uint64_t *module = map_insert(&catalog->jits, jit.base | (uint32_t)jit.pid);

	if (!*module)
		*module = jit_module_append(catalog->modules, jit);
	return (uint32_t)*module;
}

/* A memory file mostly holds a JIT's code, but it can hold a library, which only an id shows. */
void catalog_pass_over(struct catalog *catalog, const struct mapping_event *mapping)
{
	if (mapping->use == MAPPING_CODE && span_starts(mapping->path, "/memfd:"))
		catalog->news.memory_files++;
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

/* The stage that found it out has tallied it. */
void catalog_declare_ambiguous(struct catalog *catalog, uint32_t module)
{
	uint32_t number = path_number(catalog, span_of(modules_at(catalog->modules, module)->path));
	struct path_facts *facts = &catalog->facts.items[number];

	if (facts->is_ambiguous)
		die("two 'ambiguous' lines are for one path");
	facts->is_ambiguous = true;
	facts->module = MODULE_NONE;
	rename_first_file(catalog, module);
}

void catalog_note_id(struct catalog *catalog, struct span path, const struct build_id *id)
{
	uint32_t number = path_number(catalog, module_path_of(path));
	struct path_facts *facts = &catalog->facts.items[number];

	if (!id->size)
		return;
	compare_id(catalog, facts, id);
	if (facts->listed_id.size)
		return;
	facts->listed_id = *id;
	if (facts->module)
		modules_set_id(catalog->modules, facts->module, id);
}

void catalog_tell_news(struct catalog *catalog, struct batch *batch)
{
	if (catalog->news.renamed_module)
		batch_add(batch, EVENT_AMBIGUOUS)->file.number = catalog->news.renamed_module;
	batch_tally(batch, TALLY_AMBIGUOUS_FILES, catalog->news.ambiguous_files);
	batch_tally(batch, TALLY_MEMORY_FILES, catalog->news.memory_files);
	catalog->news = (struct catalog_news){0};
}

void catalog_end_recording(struct catalog *catalog)
{
	names_release(&catalog->paths);
	ARRAY_RELEASE(catalog->facts);
	map_release(&catalog->identified);
	map_release(&catalog->ranked);
	map_release(&catalog->jits);
	*catalog = (struct catalog){.modules = catalog->modules};
}

void complain_of_ambiguous_files(const char *input_name, uint64_t count,
				 const struct modules *modules, bool strict)
{
	struct span path = span_of("a path");

	if (!count)
		return;
	ARRAY_EACH(module, modules->list) {
		struct span unmarked = span_of(module->path);

		if (span_drop_suffix(&unmarked, FILE_MARK "1)")) {
			path = unmarked;
			break;
		}
	}
	complain(strict,
		 "%s: %s was mapped with two inodes or build ids, which leaves %" PRIu64
		 " file%s of unknown build%s; record with 'perf record --buildid-mmap'",
		 input_name, printable_span(path), count, plural(count),
		 strict ? "" : " that no binary will match");
}
