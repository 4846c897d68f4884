/* The search for binaries that nobody has named, and for their debug files. */
#pragma once

#include "binary/elf_file.h"

/* Where to look besides perf's cache and /usr/lib/debug. */
struct file_search {
	const char *symfs;	/* stands for the root of the recorded paths, or is NULL */
	string_list id_folders; /* each with a .build-id in it */
	const char *package;	/* of split DWARF, or NULL for BINARY.dwp */
};

/* Opens the file at a recorded path, or by its id, which must match. Or dies: "no such file". */
void locate_binary(struct elf_file *file, const char *path, const struct build_id *id,
		   const struct file_search *search);
/* Attaches the debug file, if one is needed, by .gnu_debuglink or by the build id. */
void locate_debug_file(struct elf_file *file, const struct file_search *search);

/* The path of a kernel's kallsyms in perf's cache, for the caller to free; or NULL. */
char *locate_kallsyms(const struct build_id *id);

/* Places to look in, the likeliest first. It starts zeroed. */
typedef ARRAY(char *) path_list;

/* For a file that the DWARF of `owner` names. A relative name counts from `folder`, if not NULL. */
void paths_add_named(path_list *paths, const char *name, const char *folder,
		     const struct elf_file *owner, const struct file_search *search);
/* For one that a debug package holds, wherever that was unpacked. */
void paths_add_debug(path_list *paths, const char *name, const struct build_id *id,
		     const struct file_search *search);
void path_list_release(path_list *paths);
