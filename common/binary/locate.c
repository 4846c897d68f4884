#include "binary/locate.h"

#include <elfutils/libdwelf.h>
#include <sys/stat.h>
#include <zlib.h>

static const char *const debug_endings[] = {"/debug", ".debug", NULL};

void path_list_release(path_list *paths)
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

static void add_paths_by_id(path_list *paths, const struct file_search *search,
			    const struct build_id *id, const char *const *endings)
{
	const char *cache = getenv("PERF_BUILDID_DIR"), *home = getenv("HOME");

	ARRAY_EACH(folder, search->id_folders)
		add_id_paths(paths, "", *folder, id, endings);
	if (search->symfs) {
		add_id_paths(paths, search->symfs, "/.debug", id, endings);
		add_id_paths(paths, search->symfs, "/usr/lib/debug", id, endings);
	}
	if (cache)
		add_id_paths(paths, "", cache, id, endings);
	else if (home)
		add_id_paths(paths, home, "/.debug", id, endings);
	add_id_paths(paths, "", "/usr/lib/debug", id, endings);
}

/* A debug file is often reached through a link, and relative names count from the file itself. */
void paths_add_named(path_list *paths, const char *name, const char *folder,
		     const struct elf_file *owner, const struct file_search *search)
{
	char *real = realpath(owner->path, NULL);
	const char *own = real ? real : owner->path;
	int own_folder = (int)(span_base_name(span_of(own)).at - own);

	if (*name == '/' || folder) {
		char *whole = *name == '/' ? xstrdup(name) : xasprintf("%s/%s", folder, name);

		if (search->symfs)
			*ARRAY_PUSH(*paths) = xasprintf("%s/%s", search->symfs, whole);
		*ARRAY_PUSH(*paths) = whole;
	}
	if (*name != '/')
		*ARRAY_PUSH(*paths) = xasprintf("%.*s%s", own_folder, own, name);
	*ARRAY_PUSH(*paths) =
		xasprintf("%.*s%s", own_folder, own, span_base_name(span_of(name)).at);
	free(real);
}

void paths_add_debug(path_list *paths, const char *name, const struct build_id *id,
		     const struct file_search *search)
{
	const char *shared = strstr(name, "/.dwz/");

	if (id->size)
		add_paths_by_id(paths, search, id, debug_endings);
	if (!shared)
		return;
	ARRAY_EACH(folder, search->id_folders)
		*ARRAY_PUSH(*paths) = xasprintf("%s%s", *folder, shared);
	*ARRAY_PUSH(*paths) = xasprintf("/usr/lib/debug%s", shared);
}

/* What stands at a path, least telling first. */
enum finding {
	FOUND_NOTHING,
	FOUND_NO_BINARY,
	FOUND_OTHER_BUILD,
	FOUND_IT,
};

struct candidate {
	const char *path;
	const struct build_id *id; /* that it must have, unless this is none */
	struct elf_file file;
	enum finding finding;
	struct failure why; /* if it is not the one */
};

/* Opening a FIFO would block, and opening a device could do anything. */
static void examine(void *context)
{
	struct candidate *candidate = context;
	const struct build_id *id = &candidate->file.id;
	const char *path = candidate->path;
	struct stat status;

	if (stat(path, &status))
		die("no such file");
	candidate->finding = FOUND_NO_BINARY;
	if (!S_ISREG(status.st_mode) || !status.st_size)
		die("'%s' is not a regular ELF file", printable(path));
	elf_file_open(&candidate->file, path);
	candidate->finding = FOUND_OTHER_BUILD;
	if (candidate->id->size && !build_id_matches(candidate->id, id))
		die("'%s' is another build: its id is %s, not %s", printable(path),
		    build_id_format(id).text, build_id_format(candidate->id).text);
	candidate->finding = FOUND_IT;
}

/* Release its file whatever is found. */
static bool candidate_init(struct candidate *candidate, const char *path, const struct build_id *id)
{
	*candidate = (struct candidate){.path = path, .id = id};
	return attempt(examine, candidate, &candidate->why);
}

void locate_binary(struct elf_file *file, const char *path, const struct build_id *id,
		   const struct file_search *search)
{
	static const char *const endings[] = {"/elf", "/vdso", "", ".debug", NULL};
	struct candidate best = {.why.message = "no such file"}, next;
	path_list paths = {0};

	if (*path == '/' && search->symfs)
		*ARRAY_PUSH(paths) = xasprintf("%s%s", search->symfs, path);
	/* With a symfs the recording is another system's, so only an id can vouch for ours. */
	if (*path == '/' && (!search->symfs || id->size))
		*ARRAY_PUSH(paths) = xstrdup(path);
	if (id->size)
		add_paths_by_id(&paths, search, id, endings);
	for (size_t i = 0; i < paths.count && best.finding != FOUND_IT; i++) {
		bool is_open = candidate_init(&next, paths.items[i], id);
		const struct elf_section *text = elf_section_named(&next.file, ".text");

		if (is_open && text && !text->bytes) {
			failure_set(&next.why, "'%s' has symbols but no code",
				    printable(next.path));
			next.finding = FOUND_NO_BINARY;
		}
		if (next.finding != FOUND_IT)
			elf_file_release(&next.file);
		if (next.finding > best.finding)
			best = next;
	}
	path_list_release(&paths);
	if (best.finding != FOUND_IT)
		failure_raise(&best.why);
	*file = best.file;
}

char *locate_kallsyms(const struct build_id *id)
{
	path_list paths = {0};
	char *found = NULL;
	struct stat status;

	if (id->size)
		add_paths_by_id(&paths, &(struct file_search){0}, id,
				(const char *const[]){"/kallsyms", NULL});
	ARRAY_EACH(path, paths)
		if (!found && !stat(*path, &status) && S_ISREG(status.st_mode))
			found = xstrdup(*path);
	path_list_release(&paths);
	return found;
}

/* Frees `path`. A build id spares us the checksum of what may be gigabytes. */
static void try_linked(struct elf_file *file, uint32_t checksum, const char *own_path, char *path)
{
	struct candidate linked = {0};

	if (!file->debug && strcmp(path, own_path) != 0 &&
	    candidate_init(&linked, path, &file->id) && !file->id.size &&
	    crc32_z(0, (const Bytef *)linked.file.image.at, span_length(linked.file.image)) !=
		    checksum)
		linked.finding = FOUND_OTHER_BUILD;
	elf_file_release(&linked.file);
	if (linked.finding == FOUND_IT)
		elf_file_attach_debug(file, path);
	else if (linked.finding == FOUND_OTHER_BUILD)
		warning("%s: the debug file of another build", printable(path));
	else if (linked.finding == FOUND_NO_BINARY)
		warning("%s", linked.why.message);
	free(path);
}

static void follow_debug_link(struct elf_file *file)
{
	GElf_Word checksum;
	const char *name = dwelf_elf_gnu_debuglink(file->elf, &checksum);
	char *real = name ? realpath(file->path, NULL) : NULL;

	if (!real)
		return;

	int folder = (int)(strrchr(real, '/') - real);

	try_linked(file, checksum, real, xasprintf("%.*s/%s", folder, real, name));
	try_linked(file, checksum, real, xasprintf("%.*s/.debug/%s", folder, real, name));
	try_linked(file, checksum, real, xasprintf("/usr/lib/debug%.*s/%s", folder, real, name));
	free(real);
}

void locate_debug_file(struct elf_file *file, const struct file_search *search)
{
	bool has_dwarf = elf_section_named(file, ".debug_info");
	struct candidate next;
	path_list paths = {0};

	if (!has_dwarf)
		follow_debug_link(file);
	if (file->id.size && !(has_dwarf && elf_has_symbols(file)))
		add_paths_by_id(&paths, search, &file->id, debug_endings);
	for (size_t i = 0; i < paths.count && !file->debug; i++) {
		bool is_useful = candidate_init(&next, paths.items[i], &file->id) &&
				 elf_has_symbols(&next.file);

		elf_file_release(&next.file);
		if (is_useful)
			elf_file_attach_debug(file, next.path);
	}
	path_list_release(&paths);
}
