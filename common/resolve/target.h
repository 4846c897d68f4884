/* The target: the modules of a profile that are one binary, and their link-time addresses. */
#pragma once

#include "base/buffer.h"
#include "profile/profile.h"
#include "resolve/match.h"

/* Stands for the address of whatever is not in the binary's code. */
#define OUTSIDE UINT64_MAX

struct target_module {
	uint32_t number;
	bool in_file_offsets;
	uint64_t origin;	/* otherwise, what to add to an offset */
	uint64_t member_offset; /* where the binary starts, if the module is an archive */
};

/* It starts zeroed but for its file. Without a file, offsets stand for addresses. */
struct target {
	const struct elf_file *file;
	ARRAY(struct target_module) modules; /* seldom more than one */
};

/*
 * Finds the binary's modules in a canonical profile, or dies with the cause: never mapped, mapped
 * but not sampled, another build, or two candidates. Warns of a match without an id.
 */
void target_bind(struct target *target, const struct profile *profile,
		 const struct resolve_settings *settings);
/*
 * Takes the caller's word for one module. Dies if the file lacks the symbol to place a kernel by.
 * With a `search`, the module may be an archive that holds the file.
 */
void target_add(struct target *target, uint32_t number, const struct module *module,
		const struct file_search *search);
void target_release(struct target *target);

/* Ends a message with the modules that do have samples, the heaviest first. */
void describe_sampled_modules(struct buffer *text, const struct profile *profile);

/* NULL for a module that is not the binary. */
static inline const struct target_module *target_module(const struct target *target,
							uint32_t number)
{
	ARRAY_EACH(module, target->modules)
		if (module->number == number)
			return module;
	return NULL;
}

/* The link-time address of code; OUTSIDE in other modules, and outside executable segments. */
uint64_t target_vaddr(const struct target *target, uint32_t module, uint64_t offset);
/* The other way round, for an address in the code. */
uint64_t target_offset(const struct target *target, uint32_t module, uint64_t vaddr);

/* The whole file has one load bias, so a load's data is as far away as it was at run time. */
static inline uint64_t load_data_vaddr(const struct record *load, uint64_t instruction_vaddr)
{
	return instruction_vaddr + (load->data - load->from);
}
