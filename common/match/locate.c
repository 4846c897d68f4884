#include "match/locate.h"

#include <stdatomic.h>
#include <sys/stat.h>

#include "binary/debug_link.h"
#include "read/source.h"

static const char *symfs;
static string_list id_folders;

static void require_folder(const char *path)
{
	struct stat status;

	if (stat(path, &status) || !S_ISDIR(status.st_mode))
		cli_reject(path, "a directory");
}

static void set_folder(void *target, const char *value)
{
	require_folder(value);
	cli_set_string(target, value);
}

static void add_folder(void *target, const char *value)
{
	require_folder(value);
	cli_add_string(target, value);
}

const struct cli_option locate_options[] = {
	{0, "symfs", "DIR", set_folder, &symfs, "look for the recorded paths under DIR"},
	{0, "buildid-dir", "DIR", add_folder, &id_folders,
	 "look for files by build id in DIR/.build-id (repeatable)"},
	{0},
};

typedef ARRAY(char *) path_list;

static void path_list_release(path_list *paths)
{
	ARRAY_EACH(path, *paths)
		free(*path);
	ARRAY_RELEASE(*paths);
}

/* Older perf pads short ids with zeros, which a folder's names do not have. */
static struct build_id without_padding(struct build_id id)
{
	while (id.size > 8 && !memcmp(id.bytes + id.size - 4, "\0\0\0", 4))
		id.size -= 4;
	return id;
}

/* ROOT/FOLDER/.build-id/3f/9a1c22...ENDING, for each of `endings`. */
static void add_id_paths(path_list *paths, const char *root, const char *folder,
			 const struct build_id *id, const char *const *endings)
{
	const struct build_id forms[] = {*id, without_padding(*id)};

	for (int form = 0; form < (forms[0].size == forms[1].size ? 1 : 2); form++) {
		struct build_id_text hex = build_id_format(&forms[form]);

		for (const char *const *ending = endings; *ending; ending++)
			*ARRAY_PUSH(*paths) = xasprintf("%s%s/.build-id/%.2s/%s%s", root, folder,
							hex.text, hex.text + 2, *ending);
	}
}

static void add_paths_by_id(path_list *paths, const struct build_id *id, const char *const *endings)
{
	const char *cache = getenv("PERF_BUILDID_DIR"), *home = getenv("HOME");

	ARRAY_EACH(folder, id_folders)
		add_id_paths(paths, "", *folder, id, endings);
	if (symfs) {
		add_id_paths(paths, symfs, "/.debug", id, endings);
		add_id_paths(paths, symfs, "/usr/lib/debug", id, endings);
	}
	if (cache)
		add_id_paths(paths, "", cache, id, endings);
	else if (home)
		add_id_paths(paths, home, "/.debug", id, endings);
	add_id_paths(paths, "", "/usr/lib/debug", id, endings);
}

static path_list candidate_paths(const struct module *module)
{
	static const char *const endings[] = {"/elf", "/vdso", "", ".debug", NULL};
	bool is_path = module->path[0] == '/';
	path_list paths = {0};

	if (is_path && symfs)
		*ARRAY_PUSH(paths) = xasprintf("%s%s", symfs, module->path);
	/* --symfs says that the recording is another system's: only an id can vouch for our file.
	 */
	if (is_path && (!symfs || module->id.size))
		*ARRAY_PUSH(paths) = xstrdup(module->path);
	if (module->id.size)
		add_paths_by_id(&paths, &module->id, endings);
	return paths;
}

/* What stands at a path, least telling first. */
enum finding {
	FOUND_NOTHING,
	FOUND_NO_BINARY,
	FOUND_OTHER_BUILD,
	FOUND_IT,
};

struct candidate {
	struct elf_file *file;
	const char *path;
};

static void open_candidate(void *context)
{
	struct candidate *candidate = context;

	elf_file_open(candidate->file, candidate->path);
}

/* Opening a FIFO would block, and opening a device could do anything. */
static enum finding open_regular(struct elf_file *file, const char *path, struct failure *why)
{
	struct stat status;

	*file = (struct elf_file){0};
	if (stat(path, &status))
		return FOUND_NOTHING;
	if (!S_ISREG(status.st_mode) || !status.st_size) {
		snprintf(why->message, sizeof(why->message), "'%s' is not a regular ELF file",
			 printable(path));
		return FOUND_NO_BINARY;
	}
	if (attempt(open_candidate, &(struct candidate){file, path}, why))
		return FOUND_IT;
	elf_file_release(file);
	return FOUND_NO_BINARY;
}

static bool holds_code(const struct elf_file *file)
{
	const struct elf_section *text = elf_section_named(file, ".text");

	return !text || text->bytes;
}

static enum finding open_binary(struct elf_file *file, const char *path, const struct build_id *id,
				struct failure *why)
{
	enum finding finding = open_regular(file, path, why);

	if (finding != FOUND_IT)
		return finding;
	if (id->size && !build_id_matches(id, &file->id)) {
		snprintf(why->message, sizeof(why->message),
			 "'%s' is another build: its id is %s, not %s", printable(path),
			 build_id_format(&file->id).text, build_id_format(id).text);
		finding = FOUND_OTHER_BUILD;
	} else if (!holds_code(file)) {
		snprintf(why->message, sizeof(why->message), "'%s' has symbols but no code",
			 printable(path));
		finding = FOUND_NO_BINARY;
	}
	if (finding != FOUND_IT)
		elf_file_release(file);
	return finding;
}

void locate_debug_file(struct elf_file *file)
{
	static const char *const endings[] = {"/debug", ".debug", NULL};
	path_list paths = {0};

	debug_link_follow(file);
	if (file->debug || !file->id.size ||
	    (elf_section_typed(file, SHT_SYMTAB) && elf_section_named(file, ".debug_info")))
		return;
	add_paths_by_id(&paths, &file->id, endings);
	for (size_t i = 0; i < paths.count && !file->debug; i++) {
		struct elf_file debug;
		struct failure ignored;

		if (open_regular(&debug, paths.items[i], &ignored) != FOUND_IT)
			continue;
		if (build_id_matches(&file->id, &debug.id) && elf_section_typed(&debug, SHT_SYMTAB))
			elf_file_attach_debug(file, paths.items[i]);
		elf_file_release(&debug);
	}
	path_list_release(&paths);
}

/* Why there is no use in looking, or NULL. */
static const char *obstacle(const struct module *module)
{
	if (!module->space)
		return "its module line is missing";
	if (module->id.size)
		return NULL;
	if (!module->path[0])
		return "neither a path nor a build id was recorded";
	if (module->path[0] != '/')
		return "it is not a file";
	return strict ? "no build id was recorded, and --strict wants one" : NULL;
}

static void warn_of_missing_id(const struct module *module)
{
	static atomic_flag warned = ATOMIC_FLAG_INIT;

	if (!atomic_flag_test_and_set(&warned))
		warning("modules with no build id, such as '%s', are found by path alone",
			printable(module->path));
}

bool locate_module(const struct module *module, struct elf_file *file, struct failure *why)
{
	const char *hopeless = obstacle(module);

	snprintf(why->message, sizeof(why->message), "%s", hopeless ? hopeless : "no such file");
	if (hopeless)
		return false;

	path_list paths = candidate_paths(module);
	enum finding best = FOUND_NOTHING;

	for (size_t i = 0; i < paths.count && best != FOUND_IT; i++) {
		struct failure reason = {""};
		enum finding finding = open_binary(file, paths.items[i], &module->id, &reason);

		if (finding > best) {
			best = finding;
			*why = reason;
		}
	}
	path_list_release(&paths);
	if (best != FOUND_IT)
		return false;
	if (!module->id.size)
		warn_of_missing_id(module);
	locate_debug_file(file);
	return true;
}
