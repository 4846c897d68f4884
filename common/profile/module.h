/* Modules: the files that code runs from. */
#pragma once

#include "base/build_id.h"
#include "base/map.h"
#include "base/names.h"

/* Modules are numbered from 1. */
enum {
	MODULE_NONE = 0,
	MODULE_BITS = 23,
	MODULE_LIMIT = (1 << MODULE_BITS) - 1,
};

#define SPACE_FILE "file"
#define SPACE_VADDR "vaddr"
#define SPACE_NAME "name" /* an offset is the hash of a carried symbol's name */
#define KERNEL_PATH "[kernel.kallsyms]"
#define JIT_PATH "[jit]"

/* Tallies of files that could not be identified. */
#define TALLY_AMBIGUOUS_FILES "files.ambiguous"
#define TALLY_MEMORY_FILES "mappings.memfd"

struct module {
	const char *key; /* LABEL@IDENTITY */
	/* What offsets are measured from: one of the SPACE_ words, or a kernel symbol. NULL when
	 * only the key is known, because the module's line was filtered away. */
	const char *space;
	const char *path; /* "" when unknown */
	struct build_id id;
};

/* It starts zeroed. Its strings never move. */
struct modules {
	ARRAY(struct module) list; /* module N is at N - 1 */
	struct names strings;
	struct map by_identity;
};

static inline const struct module *modules_at(const struct modules *modules, uint32_t number)
{
	return &modules->list.items[number - 1];
}

static inline bool space_is_of_names(const char *space)
{
	return space && !strcmp(space, SPACE_NAME);
}

static inline bool space_is_kernels(const char *space)
{
	return space && strcmp(space, SPACE_FILE) != 0 && strcmp(space, SPACE_VADDR) != 0 &&
	       !space_is_of_names(space);
}

/* A path as perf prints it, without the mark of a file that has been unlinked. */
static inline struct span module_path_of(struct span recorded)
{
	span_drop_suffix(&recorded, " (deleted)");
	return recorded;
}

/* The 48 bits that a key spells after its @. */
uint64_t module_identity(const char *space, const struct build_id *id, const char *path);
bool module_key_parse(struct span key, uint64_t *identity);
/* The label that `path` gives a key. */
struct module_label {
	char text[65];
} module_label(const char *path);

/* Always makes a new module. */
uint32_t modules_append(struct modules *modules, struct span space, const struct build_id *id,
			struct span path);
/* Gives a module another id, and so another key. */
void modules_set_id(struct modules *modules, uint32_t number, const struct build_id *id);
/* The same for its path. */
void modules_set_path(struct modules *modules, uint32_t number, struct span path);
/* The module of a well-formed key, made if it is new. */
uint32_t modules_add_key(struct modules *modules, struct span key);
/* Adds what `module` says to the module of its key. Dies if the two contradict each other. */
uint32_t modules_add(struct modules *modules, const struct module *module);

/*
 * Joins the modules of one identity and puts all in key order, without those whose `wanted` is
 * false (NULL keeps all). Returns the new number of each old one, for the caller to free.
 */
uint32_t *modules_canonicalize(struct modules *modules, const bool *wanted);
void modules_release(struct modules *modules);
