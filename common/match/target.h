/* The target: the modules of a profile that are one binary, and their link-time addresses. */
#pragma once

#include "base/buffer.h"
#include "match/fit.h"
#include "model/profile.h"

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
