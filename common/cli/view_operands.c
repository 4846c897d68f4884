#include "cli/driver.h"

#include "aggregate/load.h"

static bool runs_in_kernel(const char *path)
{
	struct elf_file file = {0};

	elf_file_open(&file, path);

	bool does = elf_runs_in_kernel(&file);

	elf_file_release(&file);
	return does;
}

static void load(struct view *view, char **operands, struct fold_settings fold,
		 const struct resolve_settings *resolve)
{
	ARRAY_EACH(named, resolve->binaries) {
		if (!named->path)
			die_usage("--debug-binary '%s' belongs to no -b",
				  printable(named->debug_path));
		fold.keep_kernel |= runs_in_kernel(named->path);
	}
	view->settings = resolve;
	profile_load(&view->profile, operands,
		     view->prefers_stacks && resolve->records == RECORD_ANY ? RECORD_STACK
									    : resolve->records,
		     &fold);
}

void view_load(struct view *view, char **operands, const struct settings *settings)
{
	load(view, operands, settings->fold, &settings->resolve);
	views_bind(view, 1);
}

void view_load_pair(struct view views[2], const char *old, char **operands,
		    const struct settings *settings)
{
	struct fold_settings without_lists = settings->fold;

	without_lists.input.list_files.count = 0;
	load(&views[0], (char *[]){(char *)old, NULL}, without_lists, &settings->resolve);
	load(&views[1], operands, settings->fold, &settings->resolve);
	views_bind(views, 2);
}
