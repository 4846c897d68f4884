/* The target: the binary that a tool was asked about, and which modules of a profile are it. */
#pragma once

#include "base/buffer.h"
#include "base/cli.h"
#include "binary/elf_file.h"
#include "model/profile.h"

struct target_settings {
	const char *binary, *debug_binary; /* -b, --debug-binary */
	const char *module_key;		   /* --module */
	bool ignore_build_id;
};

extern struct target_settings target_settings;
extern const struct cli_option binary_options[]; /* -b and --debug-binary */
extern const struct cli_option match_options[];	 /* --module and --ignore-build-id */

/* Opens -b with its --debug-binary. No -b is a usage error. */
void target_open_binary(struct elf_file *file);

/* How well a module fits a binary, worst first. */
enum fit {
	FIT_NONE,
	FIT_OTHER_BUILD, /* the binary's path or name, with another build id */
	FIT_NAME,	 /* no id to compare; the base name or label agrees */
	FIT_PATH,	 /* no id to compare; the path agrees */
	FIT_SURE,	 /* by id, by --module, or because the module stands for any binary */
};

/* Whether --module, which must be set, is the key, or just its identity or its label. */
bool module_is_chosen(const struct module *module);
/* It can touch the file system, so remember the answer. */
enum fit module_fit(const struct module *module, const struct elf_file *file);

struct target_module {
	bool owned;
	bool in_file_offsets;
	uint64_t origin; /* otherwise, what to add to an offset */
};

struct target {
	const struct elf_file *file;
	struct target_module *modules; /* by module number; MODULE_NONE is never owned */
};

/*
 * Finds the binary's modules in a canonical profile, or dies with the cause: never mapped, mapped
 * but not sampled, another build, or two candidates. Warns of a match without an id.
 */
void target_bind(struct target *target, const struct profile *profile, const struct elf_file *file);
/* Takes the caller's word that `file` is that one module. */
void target_bind_module(struct target *target, const struct profile *profile,
			const struct elf_file *file, uint32_t module);
/* How to place the offsets of a module that is taken to be the binary, while still folding. */
struct target_module target_module_of(const struct module *module, const struct elf_file *file);
void target_release(struct target *target);

/* Ends a message with the modules that do have samples, the heaviest first. */
void describe_sampled_modules(struct buffer *text, const struct profile *profile);

static inline bool target_owns(const struct target *target, uint32_t module)
{
	return target->modules[module].owned;
}

/* The link-time address of code. False in other modules, and outside executable segments. */
bool target_vaddr(const struct target *target, uint32_t module, uint64_t offset, uint64_t *vaddr);
/* The link-time address of a load's data. False if its instruction is not in the binary. */
bool target_data_vaddr(const struct target *target, const struct record *load, uint64_t *vaddr);
