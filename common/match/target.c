#include "match/target.h"

#include <inttypes.h>

#include "base/buffer.h"
#include "base/sort.h"
#include "read/source.h"

enum {
	MODULES_LISTED = 8
};

/* What is known of one module while the binary is looked for. */
struct candidate {
	enum fit fit;
	bool sampled;
	uint64_t weight;
};

struct search {
	const struct profile *profile;
	const struct elf_file *file;
	struct candidate *candidates; /* by module number */
	uint32_t count;
};

static void search_init(struct search *search, const struct profile *profile,
			const struct elf_file *file)
{
	uint32_t count = (uint32_t)profile->modules.list.count;
	struct candidate *candidates = xcalloc(count + 1, sizeof(*candidates));

	ARRAY_EACH(record, profile->records) {
		struct candidate *home =
			&candidates[record->to_module ? record->to_module : record->from_module];

		candidates[record->from_module].sampled = home->sampled = true;
		home->weight += MIN(record->count, UINT64_MAX - home->weight);
	}
	*search = (struct search){profile, file, candidates, count};
}

/* The first module of that fit after `after`, or MODULE_NONE. */
static uint32_t search_next(const struct search *search, enum fit fit, bool sampled, uint32_t after)
{
	for (uint32_t number = after + 1; number <= search->count; number++)
		if (search->candidates[number].fit == fit &&
		    search->candidates[number].sampled == sampled)
			return number;
	return MODULE_NONE;
}

static const struct module *search_module(const struct search *search, uint32_t number)
{
	return modules_at(&search->profile->modules, number);
}

static void list_sampled(struct buffer *text, const struct search *search)
{
	struct sort_key *order = xcalloc(search->count, sizeof(*order));
	size_t count = 0;

	for (uint32_t number = 1; number <= search->count; number++)
		if (search->candidates[number].sampled)
			order[count++] =
				(struct sort_key){~search->candidates[number].weight, number};
	sort_keys(order, count);
	buffer_put(text, count ? "; the modules with samples are:" : "");
	for (size_t i = 0; i < MIN(count, MODULES_LISTED); i++) {
		const struct module *module = search_module(search, (uint32_t)order[i].item);

		buffer_printf(text, "\n  %12" PRIu64 " %s %s", ~order[i].key, module->key,
			      printable(module->path));
	}
	if (count > MODULES_LISTED)
		buffer_printf(text, "\n  and %zu more", count - MODULES_LISTED);
	free(order);
}

void describe_sampled_modules(struct buffer *text, const struct profile *profile)
{
	struct search search;

	search_init(&search, profile, NULL);
	list_sampled(text, &search);
	free(search.candidates);
}

static void explain_absence(struct buffer *text, const struct search *search)
{
	const char *binary = printable(search->file->path);
	uint32_t other = search_next(search, FIT_OTHER_BUILD, true, 0), idle = MODULE_NONE;

	for (enum fit fit = FIT_NAME; fit <= FIT_SURE; fit++)
		idle = MAX(idle, search_next(search, fit, false, 0));
	if (!other && !idle)
		other = search_next(search, FIT_OTHER_BUILD, false, 0);
	if (!search->profile->records.count &&
	    counters_get(&search->profile->tallies, "brstack.dropped.no-stack"))
		buffer_put(text, "the profile is empty: its samples have no branch stacks; record "
				 "with 'perf record -j any,u', or fold with pa-ip");
	else if (!search->profile->records.count)
		buffer_printf(text, "no samples for %s: the profile has no records at all", binary);
	else if (other)
		buffer_printf(
			text,
			"%s has build id %s, but the profile is of another build: %s has build "
			"id %s; use the binary that ran, or --ignore-build-id",
			binary, build_id_format(&search->file->id).text,
			search_module(search, other)->key,
			build_id_format(&search_module(search, other)->id).text);
	else if (idle)
		buffer_printf(text,
			      "%s was mapped but not sampled; record for longer, or raise the rate "
			      "with 'perf record -F'",
			      binary);
	else if (target_settings.module_key)
		buffer_printf(text, "the profile has no module '%s'",
			      printable(target_settings.module_key));
	else
		buffer_printf(
			text,
			"%s was never mapped in this recording; if it ran under another name, "
			"choose that with --module KEY",
			binary);
	list_sampled(text, search);
}

/* Settles for a module with no id to compare. Fills `problem` if that cannot be done. */
static uint32_t choose_by_name(const struct search *search, struct buffer *problem)
{
	enum fit fit = search_next(search, FIT_PATH, true, 0) ? FIT_PATH : FIT_NAME;
	uint32_t first = search_next(search, fit, true, 0);
	uint32_t second = search_next(search, fit, true, first);
	const char *binary = printable(search->file->path),
		   *how = fit == FIT_PATH ? "path" : "name";
	bool ran_unsampled = search_next(search, FIT_SURE, false, 0) ||
			     (fit == FIT_NAME && search_next(search, FIT_PATH, false, 0));

	if (!first || ran_unsampled) {
		explain_absence(problem, search);
		return MODULE_NONE;
	}
	const struct module *module = search_module(search, first);
	const char *cure =
		search->file->id.size
			? "attach ids with 'pa-buildid --list <(perf buildid-list -i perf.data)'"
			: "link with --build-id";

	if (second)
		buffer_printf(problem,
			      "%s could be %s (%s) or %s (%s); choose one with --module KEY",
			      binary, module->key, printable(module->path),
			      search_module(search, second)->key,
			      printable(search_module(search, second)->path));
	else if (module->id.size && search->file->id.size)
		warning("taking %s to be %s although their build ids differ", module->key, binary);
	else if (strict)
		buffer_printf(problem, "no build id shows that %s is %s, as --strict demands; %s",
			      module->key, binary, cure);
	else
		warning("no build id to check: taking %s to be %s by its %s; %s", module->key,
			binary, how, cure);
	return first;
}

static void target_init(struct target *target, const struct profile *profile,
			const struct elf_file *file)
{
	target->file = file;
	target->modules = xcalloc(profile->modules.list.count + 1, sizeof(*target->modules));
}

struct target_module target_module_of(const struct module *module, const struct elf_file *file)
{
	const char *space = module_space(module, file);
	struct target_module placed = {.in_file_offsets = !strcmp(space, SPACE_FILE)};

	placed.owned = !space_is_kernels(space) || elf_symbol_vaddr(file, space, &placed.origin);
	return placed;
}

static void own(struct target *target, const struct profile *profile, uint32_t number,
		struct buffer *problem)
{
	const struct module *module = modules_at(&profile->modules, number);

	target->modules[number] = target_module_of(module, target->file);
	if (!target_owns(target, number))
		buffer_printf(problem, "%s has no symbol '%s' to place the kernel's samples by",
			      printable(target->file->path),
			      printable(module_space(module, target->file)));
}

static void raise_problem(struct target *target, struct buffer *problem)
{
	struct failure failure;

	if (!problem->count)
		return;
	snprintf(failure.message, sizeof(failure.message), "%s", buffer_string(problem));
	buffer_release(problem);
	target_release(target);
	die("%s", failure.message);
}

void target_bind_module(struct target *target, const struct profile *profile,
			const struct elf_file *file, uint32_t module)
{
	struct buffer problem = {0};

	target_init(target, profile, file);
	own(target, profile, module, &problem);
	raise_problem(target, &problem);
}

/* Samples that may be the binary's, beside those that surely are, are not lost in silence. */
static void warn_of_left_out(const struct search *search)
{
	uint32_t other = search_next(search, FIT_PATH, true, 0);

	if (!other)
		other = search_next(search, FIT_NAME, true, 0);
	if (other)
		warning("leaving out %s, which has the name of %s but no build id; attach ids to "
			"each profile with 'pa-buildid --list' before merging",
			search_module(search, other)->key, printable(search->file->path));
}

void target_bind(struct target *target, const struct profile *profile, const struct elf_file *file)
{
	struct buffer problem = {0};
	struct search search;

	search_init(&search, profile, file);
	for (uint32_t number = 1; number <= search.count; number++)
		search.candidates[number].fit = module_fit(search_module(&search, number), file);
	target_init(target, profile, file);
	uint32_t sure = search_next(&search, FIT_SURE, true, 0);
	uint32_t guess = sure ? MODULE_NONE : choose_by_name(&search, &problem);

	if (guess && !problem.count)
		own(target, profile, guess, &problem);
	if (sure)
		warn_of_left_out(&search);
	if (sure && target_settings.module_key && search_next(&search, FIT_SURE, true, sure)) {
		buffer_printf(&problem, "--module '%s' fits several modules; give the whole key",
			      printable(target_settings.module_key));
		list_sampled(&problem, &search);
	}
	for (; sure && !problem.count; sure = search_next(&search, FIT_SURE, true, sure))
		own(target, profile, sure, &problem);
	free(search.candidates);
	raise_problem(target, &problem);
}

void target_release(struct target *target)
{
	free(target->modules);
	*target = (struct target){0};
}

bool target_vaddr(const struct target *target, uint32_t module, uint64_t offset, uint64_t *vaddr)
{
	const struct target_module *owned = &target->modules[module];
	uint64_t file_off;

	if (!owned->owned)
		return false;
	if (owned->in_file_offsets)
		return elf_code_vaddr(target->file, offset, vaddr);
	*vaddr = offset + owned->origin;
	return elf_code_offset(target->file, *vaddr, &file_off);
}

bool target_data_vaddr(const struct target *target, const struct record *load, uint64_t *vaddr)
{
	uint64_t instruction;

	if (!target_vaddr(target, load->from_module, load->from, &instruction))
		return false;
	/* The whole file has one load bias, so the data is as far away as it was at run time. */
	*vaddr = instruction + (load->data - load->from);
	return true;
}
