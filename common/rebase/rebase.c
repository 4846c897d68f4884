#include "rebase/rebase.h"

#include <limits.h>

#include "base/timing.h"
#include "rebase/carrier.h"

static const char *const fate_tallies[FATES] = {
	[FATE_NO_FUNCTION] = "rebase.dropped.no-function",
	[FATE_NO_CODE] = "rebase.dropped.no-code",
	[FATE_MATCHED] = "rebase.matched",
	[FATE_EXACT] = "rebase.exact",
};

/* It gets the old one's space, so that it adds up with a recording of the new build. */
static void add_new_module(struct carrier *carrier, struct modules *modules)
{
	const struct elf_file *file = &carrier->new->file;
	const struct module *old = modules_at(modules, carrier->old->target.modules.items->number);
	const char *space = module_space(old, &carrier->old->binary->file), *path = old->path;
	char room[PATH_MAX];

	if (!space_is_kernels(space))
		path = realpath(file->path, room) ? room : file->path;

	uint32_t number = modules_append(modules, span_of(space), &file->id, span_of(path));

	carrier->target = (struct target){.file = file};
	target_add(&carrier->target, number, modules_at(modules, number), NULL);
}

static void carry_build(struct carrier *carrier, struct profile *profile)
{
	add_new_module(carrier, &profile->modules);
	timing_phase("list addresses");
	code_map_init(&carrier->map, carrier->old, carrier->new);
	timing_phase("carry");
	carry_traces(carrier);
	carry_samples(carrier);
	carry_loads(carrier);
	carry_contexts(carrier);
	carry_stacks(carrier);
	for (enum fate fate = 0; fate < FATES; fate++)
		if (carrier->fates[fate])
			profile_tally(profile, fate_tallies[fate], carrier->fates[fate]);
	code_map_release(&carrier->map);
	target_release(&carrier->target);
}

static void pass_others_through(struct profile *output, const struct profile *profile,
				const bool *is_old)
{
	frame_list frames = {0};

	ARRAY_EACH(record, profile->records) {
		struct record copy = *record;

		if (profile_record_touches(profile, record, is_old))
			continue;
		stacks_get(&profile->stacks, record->stack, &frames);
		copy.stack = stacks_add(&output->stacks, &frames);
		record_table_add(&output->records, &copy);
	}
	ARRAY_RELEASE(frames);
}

void profile_rebase(struct profile *profile, const old_builds *olds, struct binary *new)
{
	size_t module_count = profile->modules.list.count + olds->count + 1;
	bool *is_old = xcalloc(module_count, sizeof(*is_old));
	bool *is_wanted = xcalloc(module_count, sizeof(*is_wanted));
	struct profile output = {0};

	ARRAY_EACH(old, *olds)
		ARRAY_EACH(module, (*old)->resolved.target.modules)
			is_old[module->number] = true;
	ARRAY_EACH(old, *olds) {
		carry_build(&(struct carrier){.old = &(*old)->resolved,
					      .is_old = is_old,
					      .new = new,
					      .output = &output,
					      .fates = (*old)->fates},
			    profile);
		resolved_profile_release(&(*old)->resolved);
	}
	pass_others_through(&output, profile, is_old);
	record_table_release(&profile->records);
	names_release(&profile->stacks.packed);
	profile->records = output.records;
	profile->stacks = output.stacks;
	for (size_t module = 0; module < module_count; module++)
		is_wanted[module] = !is_old[module];
	profile_canonicalize_only(profile, is_wanted);
	free(is_old);
	free(is_wanted);
}
