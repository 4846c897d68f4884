#include "match/fit.h"

#include <limits.h>

struct target_settings target_settings;

const struct cli_option binary_options[] = {
	{'b', "binary", "BINARY", cli_set_string, &target_settings.binary,
	 "the program or library that was profiled"},
	{0, "debug-binary", "FILE", cli_set_string, &target_settings.debug_binary,
	 "symbols, relocations and DWARF for a stripped BINARY"},
	{0},
};

const struct cli_option match_options[] = {
	{0, "module", "KEY", cli_set_string, &target_settings.module_key,
	 "take this module of the profile to be the binary"},
	{0, "ignore-build-id", NULL, cli_set_flag, &target_settings.ignore_build_id,
	 "accept a module of the binary's name with another id"},
	{0},
};

void target_open_binary(struct elf_file *file)
{
	if (!target_settings.binary)
		die_usage("no binary given; name it with -b");
	elf_file_open(file, target_settings.binary);
	if (target_settings.debug_binary)
		elf_file_attach_debug(file, target_settings.debug_binary);
}

static const char *resolved(const char *path, char room[PATH_MAX])
{
	return realpath(path, room) ? room : path;
}

static bool same_base_name(const char *a, const char *b)
{
	return span_equal(span_base_name(span_of(a)), span_base_name(span_of(b)));
}

bool space_is_kernels(const char *space)
{
	return space && strcmp(space, SPACE_FILE) != 0 && strcmp(space, SPACE_VADDR) != 0;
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

static enum fit bare_key_fit(const char *key, const struct elf_file *file)
{
	char room[PATH_MAX];
	struct span label = span_take_until(&(struct span){key, strchr(key, '\0')}, '@');

	if (file->id.size && space_of_key(key, file, &file->id))
		return FIT_SURE;
	if (space_of_key(key, file, &(struct build_id){0}))
		return FIT_PATH;
	if (span_is(label, module_label(file->path).text) ||
	    span_is(label, module_label(resolved(file->path, room)).text))
		return FIT_NAME;
	return FIT_NONE;
}

static enum fit path_fit(const struct module *module, const struct elf_file *file)
{
	char module_room[PATH_MAX], file_room[PATH_MAX];
	const char *real = resolved(file->path, file_room);

	if (space_is_kernels(module->space))
		return elf_is_kernel(file) ? FIT_NAME : FIT_NONE;
	if (!strcmp(resolved(module->path, module_room), real))
		return FIT_PATH;
	if (same_base_name(module->path, file->path) || same_base_name(module->path, real))
		return FIT_NAME;
	return FIT_NONE;
}

bool module_is_chosen(const struct module *module)
{
	struct span identity = span_of(module->key), label = span_take_until(&identity, '@');
	const char *choice = target_settings.module_key;

	return !strcmp(module->key, choice) || span_is(identity, choice) || span_is(label, choice);
}

enum fit module_fit(const struct module *module, const struct elf_file *file)
{
	bool ids_differ =
		module->id.size && file->id.size && !build_id_matches(&module->id, &file->id);

	if (target_settings.module_key) {
		if (!module_is_chosen(module))
			return FIT_NONE;
		return ids_differ && !target_settings.ignore_build_id ? FIT_OTHER_BUILD : FIT_SURE;
	}
	if (!module->space)
		return bare_key_fit(module->key, file);
	if (build_id_matches(&module->id, &file->id) || (!module->id.size && !*module->path))
		return FIT_SURE;
	/* Peers' files name a module by its id alone. */
	enum fit fit = *module->path ? path_fit(module, file) : FIT_NAME;

	return fit && ids_differ && !target_settings.ignore_build_id ? FIT_OTHER_BUILD : fit;
}
