#include "resolve/match.h"

#include <limits.h>

static const char *resolved(const char *path, char room[PATH_MAX])
{
	return realpath(path, room) ? room : path;
}

/* In perf's text, a path's last spaces cannot be told from padding. */
static bool same_base_name(const char *a, const char *b)
{
	return span_equal(span_trim(span_base_name(span_of(a))),
			  span_trim(span_base_name(span_of(b))));
}

/* The space in which a bare key's identity is the binary's, or NULL. */
static const char *space_of_key(const char *key, const struct elf_file *file,
				const struct build_id *id)
{
	static const char *const spaces[] = {SPACE_FILE, SPACE_VADDR, "_text", "_stext"};
	char room[PATH_MAX];
	const char *paths[] = {resolved(file->path, room), "", KERNEL_PATH};
	uint64_t identity = 0;

	module_key_parse(span_of(key), &identity);
	for (size_t i = 0; i < COUNT_OF(spaces); i++)
		for (size_t j = 0; j < COUNT_OF(paths) - !elf_is_kernel(file); j++)
			if (identity == module_identity(spaces[i], id, paths[j]))
				return spaces[i];
	return NULL;
}

const char *module_space(const struct module *module, const struct elf_file *file)
{
	const char *space = module->space;

	if (!space)
		space = space_of_key(module->key, file, &file->id);
	if (!space)
		space = space_of_key(module->key, file, &(struct build_id){0});
	return space ? space : SPACE_FILE;
}

static enum match bare_key_match(const char *key, const struct elf_file *file)
{
	char room[PATH_MAX];
	struct span label = span_take_until(&(struct span){key, strchr(key, '\0')}, '@');

	if (file->id.size && space_of_key(key, file, &file->id))
		return MATCH_SURE;
	if (space_of_key(key, file, &(struct build_id){0}))
		return MATCH_PATH;
	if (span_is(label, module_label(file->path).text) ||
	    span_is(label, module_label(resolved(file->path, room)).text))
		return MATCH_NAME;
	return MATCH_NONE;
}

static enum match path_match(const struct module *module, const struct elf_file *file)
{
	char module_room[PATH_MAX], file_room[PATH_MAX];
	const char *real = resolved(file->path, file_room);

	if (space_is_kernels(module->space))
		return elf_is_kernel(file) ? MATCH_NAME : MATCH_NONE;
	if (!strcmp(resolved(module->path, module_room), real))
		return MATCH_PATH;
	if (same_base_name(module->path, file->path) || same_base_name(module->path, real))
		return MATCH_NAME;
	return MATCH_NONE;
}

bool module_is_chosen(const struct module *module, const char *choice)
{
	struct span identity = span_of(module->key), label = span_take_until(&identity, '@');

	return !strcmp(module->key, choice) || span_is(identity, choice) || span_is(label, choice);
}

enum match module_match(const struct module *module, const struct elf_file *file,
			const struct resolve_settings *settings)
{
	bool ids_differ =
		module->id.size && file->id.size && !build_id_matches(&module->id, &file->id);

	if (space_is_of_names(module->space))
		return MATCH_NONE;
	if (settings->module_key) {
		if (!module_is_chosen(module, settings->module_key))
			return MATCH_NONE;
		return ids_differ && !settings->ignore_build_id ? MATCH_OTHER_BUILD : MATCH_SURE;
	}
	if (!module->space)
		return bare_key_match(module->key, file);
	if (build_id_matches(&module->id, &file->id) || (!module->id.size && !*module->path))
		return MATCH_SURE;
	/* Peers' files name a module by its id alone. */
	enum match match = *module->path ? path_match(module, file) : MATCH_NAME;

	return match && ids_differ && !settings->ignore_build_id ? MATCH_OTHER_BUILD : match;
}
