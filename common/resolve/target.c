#include "resolve/target.h"

#include <inttypes.h>

#include "base/buffer.h"
#include "base/sort.h"
#include "resolve/archive.h"

enum {
	MODULES_LISTED = 8
};

/* What is known of one module while the binary is looked for. */
struct candidate {
	enum match match;
	bool sampled;
	uint64_t weight;
};

struct search {
	const struct profile *profile;
	const struct elf_file *file;
	const struct resolve_settings *settings;
	struct buffer problem; /* why the binary cannot be bound */
	struct target *target;
	struct candidate *candidates; /* by module number */
	uint32_t count;
};

static void search_init(struct search *search, const struct profile *profile)
{
	uint32_t count = (uint32_t)profile->modules.list.count;
	struct candidate *candidates = xcalloc(count + 1, sizeof(*candidates));
	frame_list callers = {0};

	ARRAY_EACH(record, profile->records) {
		struct candidate *home =
			&candidates[record->to_module ? record->to_module : record->from_module];

		candidates[record->from_module].sampled = home->sampled = true;
		weight_add(&home->weight, record->count);
		if (record->type == RECORD_STACK)
			stacks_get(&profile->stacks, record->stack, &callers);
		for (; callers.count; callers.count--)
			candidates[callers.items[callers.count - 1].module].sampled = true;
	}
	ARRAY_RELEASE(callers);
	*search = (struct search){.profile = profile, .candidates = candidates, .count = count};
}

/* The first module of that fit after `after`, or MODULE_NONE. */
static uint32_t search_next(const struct search *search, enum match match, bool sampled,
			    uint32_t after)
{
	for (uint32_t number = after + 1; number <= search->count; number++)
		if (search->candidates[number].match == match &&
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

	search_init(&search, profile);
	list_sampled(text, &search);
	free(search.candidates);
}

static void explain_absence(struct buffer *text, const struct search *search)
{
	const char *binary = printable(search->file->path);
	uint32_t other = search_next(search, MATCH_OTHER_BUILD, true, 0), idle = MODULE_NONE;

	for (enum match match = MATCH_NAME; match <= MATCH_SURE; match++)
		idle = MAX(idle, search_next(search, match, false, 0));
	if (!other && !idle)
		other = search_next(search, MATCH_OTHER_BUILD, false, 0);
	if (!search->profile->records.count &&
	    named_counts_get(&search->profile->tallies, "brstack.dropped.no-stack"))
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
	else if (search->settings->module_key)
		buffer_printf(text, "the profile has no module '%s'",
			      printable(search->settings->module_key));
	else if (named_counts_get(&search->profile->tallies, TALLY_MEMORY_FILES))
		buffer_printf(
			text,
			"%s was never mapped by name, but code ran from a memfd; if that was it, record with 'perf record --buildid-mmap'; if it ran under another name, choose that with --module KEY",
			binary);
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
	enum match match = search_next(search, MATCH_PATH, true, 0) ? MATCH_PATH : MATCH_NAME;
	uint32_t first = search_next(search, match, true, 0);
	uint32_t second = search_next(search, match, true, first);
	const char *binary = printable(search->file->path),
		   *how = match == MATCH_PATH ? "path" : "name";
	bool ran_unsampled = search_next(search, MATCH_SURE, false, 0) ||
			     (match == MATCH_NAME && search_next(search, MATCH_PATH, false, 0));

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
	else if (search->settings->strict)
		buffer_printf(problem, "no build id shows that %s is %s, as --strict demands; %s",
			      module->key, binary, cure);
	else
		warning("no build id to check: taking %s to be %s by its %s; %s", module->key,
			binary, how, cure);
	return first;
}

/* Samples that may be the binary's, beside those that surely are, are not lost in silence. */
static void warn_of_left_out(const struct search *search)
{
	uint32_t other = search_next(search, MATCH_PATH, true, 0);

	if (!other)
		other = search_next(search, MATCH_NAME, true, 0);
	if (other)
		warning("leaving out %s, which has the name of %s but no build id; attach ids to "
			"each profile with 'pa-buildid --list' before merging",
			search_module(search, other)->key, printable(search->file->path));
}

/* A sum that spans a release has samples of the old build, which count for nothing here. */
static void warn_of_other_builds(const struct search *search)
{
	uint64_t own = 0, others = 0;
	uint32_t heaviest = MODULE_NONE;

	ARRAY_EACH(module, search->target->modules)
		weight_add(&own, search->candidates[module->number].weight);
	for (uint32_t number = 0;
	     (number = search_next(search, MATCH_OTHER_BUILD, true, number));) {
		uint64_t weight = search->candidates[number].weight;

		/* Peers' files name modules by id alone, so theirs may be any library. */
		if (!*search_module(search, number)->path)
			continue;
		weight_add(&others, weight);
		if (!heaviest || weight > search->candidates[heaviest].weight)
			heaviest = number;
	}
	if (others)
		warning("leaving out %.1f%% of the counts for %s, which are of other builds of it, such as %s (build id %s)",
			100 * (double)others / ((double)own + (double)others),
			printable(search->file->path), search_module(search, heaviest)->key,
			build_id_format(&search_module(search, heaviest)->id).text);
}

static void bind_best(void *context)
{
	struct search *search = context;
	struct buffer *problem = &search->problem;
	uint32_t sure = search_next(search, MATCH_SURE, true, 0);
	uint32_t chosen = sure ? sure : choose_by_name(search, problem);

	if (sure)
		warn_of_left_out(search);
	if (sure && search->settings->module_key && search_next(search, MATCH_SURE, true, sure)) {
		buffer_printf(problem, "--module '%s' fits several modules; give the whole key",
			      printable(search->settings->module_key));
		list_sampled(problem, search);
	}
	if (problem->count)
		die("%s", buffer_string(problem));
	for (; chosen; chosen = search_next(search, MATCH_SURE, true, chosen))
		target_add(search->target, chosen, search_module(search, chosen),
			   &search->settings->search);
	if (!search->settings->expects_other_builds)
		warn_of_other_builds(search);
}

static void search_release(void *context)
{
	struct search *search = context;

	buffer_release(&search->problem);
	free(search->candidates);
}

void target_bind(struct target *target, const struct profile *profile,
		 const struct resolve_settings *settings)
{
	struct search search;

	/* The profile may have kept us waiting for as long as a program runs. */
	elf_file_require_unchanged(target->file);
	search_init(&search, profile);
	search.target = target;
	search.file = target->file;
	search.settings = settings;
	for (uint32_t number = 1; number <= search.count; number++)
		search.candidates[number].match =
			module_match(search_module(&search, number), target->file, settings);
	with_clean_up(bind_best, search_release, &search);
}

void target_add(struct target *target, uint32_t number, const struct module *module,
		const struct file_search *search)
{
	const char *space = target->file ? module_space(module, target->file) : SPACE_VADDR;
	struct target_module added = {.number = number,
				      .in_file_offsets = !strcmp(space, SPACE_FILE)};

	if (target->file && space_is_kernels(space) &&
	    !elf_symbol_vaddr(target->file, space, &added.origin))
		die("%s has no symbol '%s' to place the kernel's samples by",
		    printable(target->file->path), printable(space));
	if (search && added.in_file_offsets)
		added.member_offset = archive_member_offset(module->path, target->file, search);
	*ARRAY_PUSH(target->modules) = added;
}

void target_release(struct target *target)
{
	ARRAY_RELEASE(target->modules);
}

uint64_t target_vaddr(const struct target *target, uint32_t module, uint64_t offset)
{
	const struct target_module *own = target_module(target, module);
	uint64_t vaddr, file_off;

	if (!own)
		return OUTSIDE;
	if (own->in_file_offsets)
		return elf_code_vaddr(target->file, offset - own->member_offset, &vaddr) ? vaddr
											 : OUTSIDE;
	vaddr = offset + own->origin;
	return !target->file || elf_code_offset(target->file, vaddr, &file_off) ? vaddr : OUTSIDE;
}

uint64_t target_offset(const struct target *target, uint32_t module, uint64_t vaddr)
{
	const struct target_module *own = target_module(target, module);
	uint64_t file_off = 0;

	if (!own->in_file_offsets)
		return vaddr - own->origin;
	elf_code_offset(target->file, vaddr, &file_off);
	return file_off + own->member_offset;
}
