#include "view/view.h"

#include "base/timing.h"

struct named_binary {
	const char *path, *debug_path;
	bool used;
};

static ARRAY(struct named_binary) binaries;

static void add_binary(void *target, const char *value)
{
	(void)target;
	if (!binaries.count || binaries.items[binaries.count - 1].path)
		*ARRAY_PUSH(binaries) = (struct named_binary){0};
	binaries.items[binaries.count - 1].path = value;
}

static void add_debug_binary(void *target, const char *value)
{
	(void)target;
	if (!binaries.count || binaries.items[binaries.count - 1].debug_path)
		*ARRAY_PUSH(binaries) = (struct named_binary){0};
	binaries.items[binaries.count - 1].debug_path = value;
}

const struct cli_option binaries_options[] = {
	{'b', "binary", "BINARY", add_binary, NULL,
	 "a program or library that was profiled (repeatable)"},
	{0, "debug-binary", "FILE", add_debug_binary, NULL,
	 "symbols and DWARF for the stripped BINARY before it"},
	{0},
};

static struct image *image_of_binary(const struct named_binary *binary)
{
	struct image *image = xcalloc(1, sizeof(*image));

	elf_file_open(&image->file, binary->path);
	if (binary->debug_path)
		elf_file_attach_debug(&image->file, binary->debug_path);
	locate_debug_file(&image->file);
	image->named = image->has_file = true;
	return image;
}

static void image_free(struct image *image)
{
	if (image->has_file) {
		functions_release(&image->functions);
		target_release(&image->target);
		elf_file_release(&image->file);
	}
	ARRAY_RELEASE(image->runs);
	free(image->why_no_file);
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
	image->label = (struct module_label){""};
	const char *key = modules_at(&view->profile.modules, module)->key;

	snprintf(image->label.text, sizeof(image->label.text), "%.*s", (int)strcspn(key, "@"), key);
	*ARRAY_PUSH(view->images) = image;
}

/* How well the binary fits a module that has records and that no other binary has taken. */
static enum fit best_fit(const struct view *view, const double *counts, const struct image *image)
{
	enum fit best = FIT_NONE;
	bool taken = false;

	for (uint32_t module = 1; module <= module_count(view); module++) {
		const struct module *found = modules_at(&view->profile.modules, module);
		enum fit fit = counts[module] > 0 ? module_fit(found, &image->file) : FIT_NONE;

		if (fit > best) {
			best = fit;
			taken = view->by_module[module];
		}
	}
	return taken ? FIT_NONE : best;
}

static void bind_image(struct view *view, struct image *image)
{
	target_bind(&image->target, &view->profile, &image->file);
	for (uint32_t module = 1; module <= module_count(view); module++)
		if (target_owns(&image->target, module))
			assign(view, module, image);
}

/* Better fits choose first, so that a match by name cannot take a module from one by path. */
static void bind_binaries(struct view *view, const double *counts, bool last_first)
{
	for (enum fit wanted = FIT_SURE; wanted >= FIT_NAME; wanted--) {
		for (size_t i = 0; i < binaries.count; i++) {
			struct named_binary *binary =
				&binaries.items[last_first ? binaries.count - 1 - i : i];
			struct image *image = image_of_binary(binary);

			if (best_fit(view, counts, image) == wanted) {
				bind_image(view, image);
				binary->used = true;
			}
			if (!image->module)
				image_free(image);
		}
	}
}

static void load(struct view *view, char **operands, bool last_binary_first)
{
	ARRAY_EACH(binary, binaries)
		if (!binary->path)
			die_usage("--debug-binary '%s' belongs to no -b",
				  printable(binary->debug_path));
	*view = (struct view){0};
	profile_load(&view->profile, operands);
	timing_phase("binaries");
	double *counts = xcalloc(module_count(view) + 1, sizeof(*counts));

	/* A record may have a count of 0, and its modules still need images. */
	ARRAY_EACH(record, view->profile.records) {
		counts[record->from_module] += MAX((double)record->count, 0.5);
		counts[record->to_module] += MAX((double)record->count, 0.5);
	}
	view->by_module = xcalloc(module_count(view) + 1, sizeof(struct image *));
	bind_binaries(view, counts, last_binary_first);
	for (uint32_t module = 1; module <= module_count(view); module++) {
		if (counts[module] > 0 && !view->by_module[module])
			assign(view, module, xcalloc(1, sizeof(struct image)));
		if (view->by_module[module])
			view->by_module[module]->count += counts[module];
	}
	free(counts);
}

static void require_binaries_used(const struct view *view)
{
	ARRAY_EACH(binary, binaries) {
		if (binary->used)
			continue;
		struct image *image = image_of_binary(binary);

		/* This dies with the cause, unless the binary merely came second. */
		target_bind(&image->target, &view->profile, &image->file);
		die("'%s' fits the same module as another -b", printable(binary->path));
	}
}

void view_load(struct view *view, char **operands)
{
	load(view, operands, false);
	require_binaries_used(view);
}

void view_load_pair(struct view *old, char **old_operands, struct view *new, char **new_operands)
{
	load(old, old_operands, false);
	load(new, new_operands, true);
	require_binaries_used(new);
}

void view_require_records(const struct view *view)
{
	if (!view->images.count)
		die("the profile has no records in any module");
}

void view_release(struct view *view)
{
	ARRAY_EACH(image, view->images)
		image_free(*image);
	ARRAY_RELEASE(view->images);
	free(view->by_module);
	profile_release(&view->profile);
}

struct binding {
	struct image *image;
	const struct view *view;
};

static void bind_located(void *context)
{
	const struct binding *binding = context;
	struct image *image = binding->image;

	target_bind_module(&image->target, &binding->view->profile, &image->file, image->module);
}

static void find_file(struct image *image, const struct view *view)
{
	struct failure why;

	if (locate_module(modules_at(&view->profile.modules, image->module), &image->file, &why)) {
		image->has_file = attempt(bind_located, &(struct binding){image, view}, &why);
		if (!image->has_file)
			elf_file_release(&image->file);
	}
	if (!image->has_file)
		image->why_no_file = xstrdup(why.message);
}

void image_open(struct image *image, const struct view *view)
{
	if (!image->named)
		find_file(image, view);
	if (image->has_file)
		functions_load(&image->functions, &image->file, STRIPPED_EXPORTED);
}

void view_open_images(struct view *view)
{
	ARRAY_EACH(image, view->images)
		image_open(*image, view);
}

void view_warn_of_missing_files(const struct view *view)
{
	double total = 0;

	ARRAY_EACH(image, view->images)
		total += (*image)->count;
	ARRAY_EACH(image, view->images)
		if ((*image)->why_no_file && 100 * (*image)->count >= total)
			warning("no names for %s: %s", (*image)->label.text, (*image)->why_no_file);
}

bool image_address(const struct image *image, uint32_t module, uint64_t offset, uint64_t *address)
{
	*address = offset;
	return !image->has_file || target_vaddr(&image->target, module, offset, address);
}

const struct function *image_function(const struct image *image, uint64_t address)
{
	return function_at(&image->functions, address);
}

uint64_t image_code_size(const struct image *image)
{
	uint64_t size = 0;

	ARRAY_EACH(section, image->file.sections)
		size += section_is_code(section) ? section->size : 0;
	return size;
}

const char *image_path(const struct image *image, const struct view *view)
{
	return image->has_file ? image->file.path
			       : modules_at(&view->profile.modules, image->module)->path;
}
