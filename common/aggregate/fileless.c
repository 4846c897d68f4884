#include "aggregate/fileless.h"

#include <inttypes.h>
#include <unistd.h>

#include "base/search.h"
#include "base/sort.h"
#include "binary/locate.h"
#include "recording/address_space/jit_module.h"
#include "recording/symbols/perf_map.h"

/* A distinct frame that may need a name, and what becomes of it. */
struct site {
	uint64_t dsoff;
	struct stack_frame named;
	bool is_doubtful;
};

struct naming {
	struct profile *profile;
	const struct fileless_settings *settings;
	const char *input_name;
	uint32_t module_count;	  /* before any were added */
	bool *may_be_fileless;	  /* by module */
	uint64_t *weights, total; /* of the records that end in each module, and of all */
	ARRAY(struct site) sites; /* in order */
	bool moves_frames, has_warned_of_jit;
	/* What is being read. */
	char *path;
	struct input in;
	struct kallsyms cached;
	struct jit_lookup lookup;
};

#define EACH_SITE_IN(site, naming, module) \
	ARRAY_EACH_WITHIN(site, (naming)->sites, dsoff, dsoff_make(module, 0), DSOFF_OFFSET_LIMIT)

void fileless_prepare(struct fileless_settings *settings)
{
	struct input in;

	if (!settings->kallsyms_path)
		return;
	input_open(&in, settings->kallsyms_path);
	kallsyms_read(&settings->kallsyms, &in);
	input_release(&in);
}

static struct module module_of(const struct naming *naming, uint32_t number)
{
	return *modules_at(&naming->profile->modules, number);
}

static bool is_jit(const struct naming *naming, uint32_t module)
{
	struct jit_module jit;

	return jit_module_parse(modules_at(&naming->profile->modules, module), &jit);
}

static bool is_kernel(const struct naming *naming, uint32_t module)
{
	return !strcmp(module_of(naming, module).path, KERNEL_PATH);
}

static void list_sites(struct naming *naming)
{
	const struct profile *profile = naming->profile;
	frame_list frames = {0};
	struct map seen = {0};

	ARRAY_EACH(record, profile->records) {
		weight_add(&naming->weights[record->from_module], record->count);
		weight_add(&naming->total, record->count);
		profile_frames(profile, record, &frames);
		ARRAY_EACH(frame, frames) {
			uint64_t dsoff = dsoff_make(frame->module, frame->offset);

			if (naming->may_be_fileless[frame->module] &&
			    !(*map_insert(&seen, dsoff))++)
				*ARRAY_PUSH(naming->sites) =
					(struct site){.dsoff = dsoff, .named = *frame};
		}
	}
	ARRAY_SORT_BY(naming->sites, dsoff);
	ARRAY_RELEASE(frames);
	map_release(&seen);
}

static bool has_sites(const struct naming *naming, uint32_t module)
{
	EACH_SITE_IN(site, naming, module)
		return true;
	return false;
}

static bool is_worth_a_warning(const struct naming *naming, uint32_t module)
{
	return naming->weights[module] > naming->total / 100;
}

/* With no build id, offsets mean nothing in other recordings, so such code goes by name alone. */
static uint32_t add_module_of_names(struct naming *naming, const char *path)
{
	naming->moves_frames = true;
	return modules_append(&naming->profile->modules, span_of(SPACE_NAME), &(struct build_id){0},
			      span_of(path));
}

/* With no name, its offset is 0. */
static struct stack_frame frame_by_name(struct naming *naming, uint32_t module, const char *name)
{
	struct carried_symbol symbol = {.module = module, .size = 1, .name = name};

	if (name) {
		symbol.start = hash_bytes(name, strlen(name)) >> 1;
		carried_symbols_add(&naming->profile->symbols, &symbol);
	}
	return (struct stack_frame){module, symbol.start};
}

/* The caller frees it. A map that is named after one process says nothing of another. */
static char *perf_map_path(const char *given, const char *usual, int32_t pid)
{
	struct stat status;
	int32_t named_pid;

	if (given && !stat(given, &status) && S_ISDIR(status.st_mode))
		return xasprintf("%s/%s", given, span_base_name(span_of(usual)).at);
	if (given && (!perf_map_pid(span_of(given), &named_pid) || named_pid == pid))
		return xstrdup(given);
	return xstrdup(usual);
}

/* False if there is none. Anyone can write to /tmp, and opening a FIFO there would block. */
static bool read_perf_map(struct naming *naming, const char *path)
{
	struct jit_lookup *lookup = &naming->lookup;
	struct stat status;

	if (stat(path, &status) || !S_ISREG(status.st_mode) || access(path, R_OK))
		return false;
	input_open(&naming->in, path);
	perf_map_read(lookup, &naming->in);
	if (lookup->broken_lines)
		warning("%s: skipped %" PRIu64 " of %" PRIu64
			" lines, which are not 'START SIZE NAME'",
			naming->in.name, lookup->broken_lines, lookup->lines);
	input_release(&naming->in);
	return true;
}

static void name_jit(struct naming *naming, uint32_t module, struct jit_module jit)
{
	free(naming->path);
	const char *path = naming->path =
		perf_map_path(naming->settings->perf_map, module_of(naming, module).path, jit.pid);
	uint32_t by_name = add_module_of_names(naming, JIT_PATH);

	EACH_SITE_IN(site, naming, module)
		*ARRAY_PUSH(naming->lookup.wanted) =
			(struct jit_address){.address = jit.base + dsoff_offset(site->dsoff)};
	bool is_read = read_perf_map(naming, path);

	if (!naming->lookup.names.texts.count && is_worth_a_warning(naming, module) &&
	    !naming->has_warned_of_jit) {
		naming->has_warned_of_jit = true;
		warning("%s: JIT code has no names, as %s %s; have the runtime write it, as 'node --perf-basic-prof' does, or fold with --perf-map",
			naming->input_name, printable(path),
			is_read ? "has none of its addresses" : "cannot be read");
	}
	const struct jit_address *found = naming->lookup.wanted.items;

	EACH_SITE_IN(site, naming, module) {
		site->named = frame_by_name(naming, by_name, found->name);
		site->is_doubtful = found++->is_doubtful;
	}
	jit_lookup_release(&naming->lookup);
}

/* False if the list does not have the module. */
static bool name_kernel_part(struct naming *naming, uint32_t module,
			     const struct kallsyms *kallsyms)
{
	struct module whole = module_of(naming, module);
	struct carried_symbol symbol = {.module = module};
	struct kernel_part part;

	if (!kallsyms_find_part(kallsyms, &whole, &part))
		return false;
	uint32_t by_name = whole.id.size ? MODULE_NONE : add_module_of_names(naming, whole.path);

	EACH_SITE_IN(site, naming, module) {
		if (!kallsyms_find(kallsyms, part, site->named.offset, &symbol))
			continue;
		if (by_name) {
			site->named = frame_by_name(naming, by_name, symbol.name);
			continue;
		}
		carried_symbols_add(&naming->profile->symbols, &symbol);
		/* An interrupt at a function's first byte looks like a call just before it. */
		naming->moves_frames |= site->named.offset < symbol.start;
		site->named.offset = MAX(site->named.offset, symbol.start);
	}
	return true;
}

static void read_cached(void *context)
{
	struct naming *naming = context;

	input_open(&naming->in, naming->path);
	kallsyms_read(&naming->cached, &naming->in);
}

/* NULL, with the cause in `why`, if there is none. */
static const struct kallsyms *kallsyms_of(struct naming *naming, const struct module *kernel,
					  struct failure *why)
{
	if (naming->settings->kallsyms_path)
		return &naming->settings->kallsyms;
	kallsyms_release(&naming->cached);
	free(naming->path);
	naming->path = locate_kallsyms(&kernel->id);
	failure_set(why, kernel->id.size ? "its kallsyms is not in perf's build-id cache"
					 : "its build id was not recorded");
	bool is_read = naming->path && attempt(read_cached, naming, why);

	input_release(&naming->in);
	return is_read ? &naming->cached : NULL;
}

/* Nothing says which kernel a module was loaded into, so with several they get no names. */
static void name_kernel_modules(struct naming *naming, uint32_t kernel,
				const struct kallsyms *kallsyms)
{
	for (uint32_t other = 1; other <= naming->module_count; other++)
		if (other != kernel && is_kernel(naming, other))
			return;
	for (uint32_t other = 1; other <= naming->module_count; other++)
		if (other != kernel && has_sites(naming, other) && !is_jit(naming, other))
			name_kernel_part(naming, other, kallsyms);
}

static void name_kernel(struct naming *naming, uint32_t kernel)
{
	struct module module = module_of(naming, kernel);
	struct failure why;
	const struct kallsyms *kallsyms = kallsyms_of(naming, &module, &why);

	if (!kallsyms) {
		if (is_worth_a_warning(naming, kernel))
			warning("%s: the kernel has no names, as %s; fold with --kallsyms and a copy of its /proc/kallsyms",
				naming->input_name, why.message);
		return;
	}
	if (!name_kernel_part(naming, kernel, kallsyms))
		die("the kallsyms for %s has no symbol '%s' to place the kernel's samples by",
		    naming->input_name, printable(module.space));
	name_kernel_modules(naming, kernel, kallsyms);
}

static void move_frames(struct naming *naming)
{
	struct profile *profile = naming->profile,
		       old = {.records = profile->records, .stacks = profile->stacks};
	frame_list frames = {0};
	uint64_t doubtful = 0;

	profile->records = (struct record_table){0};
	profile->stacks = (struct stacks){0};
	ARRAY_EACH(record, old.records) {
		bool is_doubtful = false;

		profile_frames(&old, record, &frames);
		ARRAY_EACH(frame, frames) {
			if (!naming->may_be_fileless[frame->module])
				continue;
			const struct site *site = ARRAY_FLOOR(
				naming->sites, dsoff, dsoff_make(frame->module, frame->offset));

			*frame = site->named;
			is_doubtful |= site->is_doubtful;
		}
		profile_add_stack(profile, *record, &frames);
		weight_add(&doubtful, is_doubtful ? record->count : 0);
	}
	if (doubtful)
		profile_tally(profile, TALLY_JIT_REUSED, doubtful);
	if (doubtful > naming->total / 100)
		warning("%s: %.1f%% of the counts are in or under JIT code whose address was used again; it has the last name that the perf map gives",
			naming->input_name, 100 * (double)doubtful / (double)naming->total);
	ARRAY_RELEASE(frames);
	profile_release(&old);
}

static void survey_modules(struct naming *naming)
{
	for (uint32_t module = 1; module <= naming->module_count; module++) {
		const char *path = module_of(naming, module).path;

		naming->may_be_fileless[module] =
			is_jit(naming, module) || *path == '[' || strstr(path, ".ko");
	}
}

static void name_all(void *context)
{
	struct naming *naming = context;
	struct profile *profile = naming->profile;
	struct jit_module jit;

	survey_modules(naming);
	list_sites(naming);
	for (uint32_t module = 1; module <= naming->module_count; module++) {
		if (!has_sites(naming, module))
			continue;
		if (jit_module_parse(modules_at(&profile->modules, module), &jit))
			name_jit(naming, module, jit);
		else if (is_kernel(naming, module))
			name_kernel(naming, module);
	}
	if (naming->moves_frames)
		move_frames(naming);
	bool *is_wanted = xcalloc(profile->modules.list.count + 1, sizeof(*is_wanted));

	for (uint32_t module = 1; module <= profile->modules.list.count; module++)
		is_wanted[module] = !is_jit(naming, module);
	profile_canonicalize_only(profile, is_wanted);
	free(is_wanted);
}

static void release(void *context)
{
	struct naming *naming = context;

	input_release(&naming->in);
	kallsyms_release(&naming->cached);
	jit_lookup_release(&naming->lookup);
	ARRAY_RELEASE(naming->sites);
	free(naming->path);
	free(naming->may_be_fileless);
	free(naming->weights);
}

void fileless_name(struct profile *profile, const struct fileless_settings *settings,
		   const char *input_name)
{
	uint32_t count = (uint32_t)profile->modules.list.count;
	struct naming naming = {
		.profile = profile,
		.settings = settings,
		.input_name = input_name,
		.module_count = count,
		.may_be_fileless = xcalloc(count + 1, sizeof(bool)),
		.weights = xcalloc(count + 1, sizeof(uint64_t)),
	};

	with_clean_up(name_all, release, &naming);
}
