#include "view/view.h"

#include "base/sort.h"
#include "base/timing.h"
#include "resolve/fit.h"

static struct image *image_new(const struct view *view)
{
	struct image *image = xcalloc(1, sizeof(*image));

	image->binary.names_exports = true;
	image->resolved.profile = &view->profile;
	return image;
}

static struct image *image_of_binary(const struct view *view, size_t index)
{
	struct image *image = image_new(view);

	binary_open(&image->binary, view->settings->binaries.items[index], &view->settings->search);
	image->named = image->has_file = true;
	return image;
}

static void image_free(struct image *image)
{
	resolved_profile_release(&image->resolved);
	binary_release(&image->binary);
	free(image);
}

static uint32_t module_count(const struct view *view)
{
	return (uint32_t)view->profile.modules.list.count;
}

static void assign(struct view *view, uint32_t module, struct image *image)
{
	view->by_module[module] = image;
	if (image->module)
		return;
	image->module = module;
	const char *key = modules_at(&view->profile.modules, module)->key;

	snprintf(image->label.text, sizeof(image->label.text), "%.*s", (int)strcspn(key, "@"), key);
	*ARRAY_PUSH(view->images) = image;
}

/* How well the binary matches a module that has records and that no other binary has taken. */
static enum match best_match(const struct view *view, const struct image *image)
{
	enum match best = MATCH_NONE;
	bool taken = false;

	for (uint32_t module = 1; module <= module_count(view); module++) {
		const struct module *found = modules_at(&view->profile.modules, module);
		enum match match =
			view->profile.by_module.items[module].count
				? module_match(found, &image->binary.file, view->settings)
				: MATCH_NONE;

		if (match > best) {
			best = match;
			taken = view->by_module[module];
		}
	}
	return taken ? MATCH_NONE : best;
}

/* Better matches choose first, so that one by name cannot take a module from one by path. */
static void bind_binaries(struct view *view, bool *used, bool last_first)
{
	size_t count = view->settings->binaries.count;
	struct image **unbound = xcalloc(count, sizeof(struct image *));

	for (enum match wanted = MATCH_SURE; wanted >= MATCH_NAME; wanted--) {
		for (size_t i = 0; i < count; i++) {
			size_t index = last_first ? count - 1 - i : i;

			if (wanted == MATCH_SURE)
				unbound[index] = image_of_binary(view, index);
			struct image *image = unbound[index];

			if (!image || best_match(view, image) != wanted)
				continue;
			unbound[index] = NULL;
			resolve_on_binary(&image->resolved, &image->binary, view->settings);
			ARRAY_EACH(module, image->resolved.target.modules)
				assign(view, module->number, image);
			used[index] = true;
		}
	}
	for (size_t i = 0; i < count; i++)
		if (unbound[i])
			image_free(unbound[i]);
	free(unbound);
}

/* A record may have a count of 0, and its modules still need images. */
static void count_records(struct view *view)
{
	for (uint32_t module = 1; module <= module_count(view); module++)
		if (view->profile.by_module.items[module].count && !view->by_module[module])
			assign(view, module, image_new(view));
	ARRAY_EACH(record, view->profile.records) {
		struct image *ends[] = {view->by_module[record->from_module],
					view->by_module[record->to_module]};
		double count = MAX((double)record->count, 0.5);

		for (size_t i = 0; i < COUNT_OF(ends); i++) {
			if (ends[i]) {
				ends[i]->count += count;
				view->count += count;
			}
		}
	}
}

static void add_carried_symbols(struct view *view)
{
	for (size_t i = 0; i < carried_symbols_count(&view->profile.symbols); i++) {
		struct carried_symbol symbol = carried_symbols_at(&view->profile.symbols, i);
		struct image *image = view->by_module[symbol.module];

		if (image && !image->named)
			*ARRAY_PUSH(image->carried.list) = (struct function){
				.vaddr = symbol.start,
				.size = (uint32_t)symbol.size,
				.extent = (uint32_t)symbol.size,
				.name = symbol.name,
				.symbol = SYMBOL_NONE,
				.origin = ORIGIN_CARRIED,
			};
	}
	ARRAY_EACH(image, view->images)
		functions_index(&(*image)->carried);
}

/* Contexts cover one binary and traces all, so to a view the traces are the richer. */
static enum record_type choose_type(const struct view *view, unsigned present)
{
	enum record_type wanted = view->settings->records;

	if (wanted == RECORD_ANY && view->prefers_stacks && present & RECORDS_OF(RECORD_STACK))
		return RECORD_STACK;
	if (wanted == RECORD_ANY && !view->prefers_stacks && present & RECORDS_OF(RECORD_TRACE))
		present &= ~RECORDS_OF(RECORD_CONTEXT);
	return records_choose(present, wanted);
}

static void choose_measure(struct view *view)
{
	enum record_type wanted = view->settings->records;
	unsigned with_ranges = 0, with_branches = 0;

	ARRAY_EACH(record, view->profile.records) {
		struct record trace = record_as_trace(record);

		with_ranges |= trace.range == RANGE_TO_END ? RECORDS_OF(record->type) : 0;
		with_branches |= kind_has_branch(trace.kind) ? RECORDS_OF(record->type) : 0;
	}
	view->branches = choose_type(view, with_branches);
	view->measured = choose_type(view, with_ranges);
	view->measure = MEASURE_BYTES;
	if (type_is_of_samples(view->measured))
		view->measure = profile_fold_tally(&view->profile, view->measured, TALLY_BY_PERIOD)
					? MEASURE_PERIODS
					: MEASURE_SAMPLES;
	if (view->measured != RECORD_ANY)
		return;
	if (view->branches == RECORD_ANY && wanted != RECORD_ANY)
		die("the profile has no %s records", record_type_names[wanted]);
	view->measured = view->branches == RECORD_ANY ? RECORD_LOAD : view->branches;
	view->measure = view->branches == RECORD_ANY ? MEASURE_LOADS : MEASURE_BRANCHES;
}

void views_bind(struct view *views, size_t count)
{
	const struct resolve_settings *settings = views->settings;
	bool *used = xcalloc(settings->binaries.count, sizeof(*used));

	timing_phase("binaries");
	for (struct view *view = views; view < views + count; view++) {
		view->by_module = xcalloc(module_count(view) + 1, sizeof(struct image *));
		bind_binaries(view, used, view > views);
		count_records(view);
		add_carried_symbols(view);
		choose_measure(view);
	}
	for (size_t i = 0; i < settings->binaries.count; i++) {
		if (used[i])
			continue;
		struct image *image = image_of_binary(&views[count - 1], i);

		/* This dies with the cause, unless the binary merely came second. */
		resolve_on_binary(&image->resolved, &image->binary, settings);
		die("'%s' fits the same module as another -b", printable(image->binary.file.path));
	}
	free(used);
}

void view_require_records(const struct view *view)
{
	if (!view->images.count)
		die("the profile has no records in any module");
}

struct finding {
	struct image *image;
	const struct resolve_settings *settings;
};

static void find_file(void *context)
{
	const struct finding *finding = context;
	struct image *image = finding->image;

	resolve_on_found_binary(&image->resolved, image->module, &image->binary, finding->settings);
	image->has_file = true;
}

/* Whether it has 1% of the records or more. */
static bool matters(const struct image *image, const struct view *view)
{
	return 100 * image->count >= view->count;
}

void image_open(struct image *image, const struct view *view)
{
	struct failure why;

	if (!image->named && !attempt(find_file, &(struct finding){image, view->settings}, &why)) {
		image->why_no_file = xstrdup(why.message);
		resolved_profile_release(&image->resolved);
		binary_release(&image->binary);
	}
	if (!image->has_file)
		return;
	image->has_dwarf = debug_info_present(&image->binary.file);
	binary_functions(&image->binary);
	ARRAY_APPEND(image->sections, image->binary.file.sections);
	ARRAY_KEEP(section, image->sections,
		   section->flags & SHF_EXECINSTR && section->flags & SHF_ALLOC &&
			   section->vaddr + section->size > section->vaddr);
	ARRAY_SORT_BY(image->sections, vaddr);
	ARRAY_EACH(section, image->sections)
		image->code_size += section->size;
	if (image->named || matters(image, view))
		fit_check(&image->resolved, view->settings, view->refuses_misfit);
}

void view_open_images(struct view *view)
{
	ARRAY_EACH(image, view->images)
		image_open(*image, view);
}

void view_warn_of_missing_files(const struct view *view)
{
	ARRAY_EACH(image, view->images)
		if (!image_has_names(*image) && matters(*image, view))
			warning("no names for %s: %s", (*image)->label.text, (*image)->why_no_file);
}

static bool call_ends_at(struct binary *binary, uint64_t vaddr)
{
	struct instruction_map *code = binary_instructions(binary);
	uint64_t last = instruction_map_before(code, vaddr);

	return flow_is_call(instruction_map_flow(code, last)) &&
	       last + instruction_map_length(code, last) == vaddr;
}

struct stack_frame view_caller(const struct view *view, struct stack_frame frame)
{
	struct image *image = view->by_module[frame.module];

	if (!image || !image->has_file || !arch_of(&image->binary.file)->decode)
		return frame;
	uint64_t next = image_address(image, frame.module, frame.offset + 1);
	const struct function *function = image_function(image, next);

	frame.offset += function && function->vaddr == next && !call_ends_at(&image->binary, next);
	return frame;
}

const char *image_path(const struct image *image, const struct view *view)
{
	return image->has_file ? image->binary.file.path
			       : modules_at(&view->profile.modules, image->module)->path;
}
