#include "rebase/old_builds.h"

#include "resolve/fit.h"

static void require_same_machine(const struct binary *old, const struct binary *new)
{
	if (old->file.machine != new->file.machine)
		die("%s and %s are for different machines", printable(old->file.path),
		    printable(new->file.path));
}

static struct old_build *add_build(old_builds *olds)
{
	struct old_build *old = xcalloc(1, sizeof(*old));

	old->binary.names_exports = true;
	return *ARRAY_PUSH(*olds) = old;
}

static void drop_last_build(old_builds *olds)
{
	struct old_build *old = olds->items[--olds->count];

	resolved_profile_release(&old->resolved);
	binary_release(&old->binary);
	free(old);
}

void old_builds_open(old_builds *olds, struct binary_paths paths, const struct binary *new,
		     const struct resolve_settings *settings)
{
	struct old_build *old = add_build(olds);

	binary_open(&old->binary, paths, &settings->search);
	require_same_machine(&old->binary, new);
}

void old_builds_resolve(old_builds *olds, const struct profile *profile,
			const struct resolve_settings *settings)
{
	ARRAY_EACH(old, *olds) {
		(*old)->resolved.profile = profile;
		resolve_on_binary(&(*old)->resolved, &(*old)->binary, settings);
		fit_check(&(*old)->resolved, settings, true);
		for (struct old_build **earlier = olds->items; earlier < old; earlier++)
			ARRAY_EACH(module, (*old)->resolved.target.modules)
				if (target_module(&(*earlier)->resolved.target, module->number))
					die("%s and %s are both %s in the profile; name each build once",
					    printable((*earlier)->binary.file.path),
					    printable((*old)->binary.file.path),
					    modules_at(&profile->modules, module->number)->key);
	}
}

struct finding {
	struct old_build *old;
	uint32_t module;
	const struct binary *new;
	const struct resolve_settings *settings;
};

static void find_build(void *context)
{
	const struct finding *finding = context;

	resolve_on_found_binary(&finding->old->resolved, finding->module, &finding->old->binary,
				finding->settings);
	require_same_machine(&finding->old->binary, finding->new);
}

static noreturn void die_of_no_build(const struct profile *profile, const struct binary *new)
{
	struct buffer text = {0};
	struct failure failure;

	describe_sampled_modules(&text, profile);
	failure_set(
		&failure,
		"no module has the name of %s and another build id; name the old build with --from, or choose it with --module KEY%s",
		printable(new->file.path), buffer_string(&text));
	buffer_release(&text);
	failure_raise(&failure);
}

void old_builds_find(old_builds *olds, const struct profile *profile, const struct binary *new,
		     const struct resolve_settings *settings)
{
	struct failure failure = {0};
	bool has_new = false;

	for (uint32_t number = 1; number <= profile->modules.list.count; number++) {
		const struct module *module = modules_at(&profile->modules, number);

		if (!profile->by_module.items[number].count)
			continue;
		enum match match = module_match(module, &new->file, settings);

		has_new |= match == MATCH_SURE;
		/* Peers' files name modules by id alone, so theirs may be any library. */
		if (match != MATCH_OTHER_BUILD || !(*module->path || settings->module_key))
			continue;
		struct finding finding = {add_build(olds), number, new, settings};

		finding.old->resolved.profile = profile;
		if (attempt(find_build, &finding, &failure)) {
			fit_check(&finding.old->resolved, settings, true);
			continue;
		}
		drop_last_build(olds);
		complain(settings->strict, "cannot carry %s (build id %s): %s", module->key,
			 build_id_format(&module->id).text, failure.message);
	}
	if (!olds->count && *failure.message)
		die("no old build of %s was found; name it with --from, or its folder with --buildid-dir",
		    printable(new->file.path));
	if (!olds->count && !has_new)
		die_of_no_build(profile, new);
}

void old_builds_release(old_builds *olds)
{
	while (olds->count)
		drop_last_build(olds);
	ARRAY_RELEASE(*olds);
}
