/* The functions at each address: the one that its symbol names, and those that were inlined. */
#include "view/export/export.h"

#include "base/parallel.h"
#include "base/timing.h"
#include "view/execution.h"

struct namer {
	struct export *export;
	struct buffer scratch;
	/* From a function's key, or the address of an inlined name, to `name | mangled << 32`. */
	struct map known;
};

static uint32_t intern_scratch(struct namer *namer)
{
	uint32_t number = names_add(&namer->export->strings, buffer_span(&namer->scratch));

	namer->scratch.count = 0;
	return number;
}

/* An `inlined` name stands in for that of the function. */
static void put_name(struct buffer *out, const struct hot_function *hot, const char *inlined,
		     enum name_style style)
{
	if (inlined)
		display_name_of_symbol(out, inlined, style);
	else
		display_name_of_function(out, hot->image, hot->function, style);
}

static struct source_frame named_frame(struct namer *namer, const struct hot_function *hot,
				       const char *inlined)
{
	uint64_t *known =
		map_insert(&namer->known, inlined ? (uintptr_t)inlined : hot_function_key(hot));

	if (!*known) {
		put_name(&namer->scratch, hot, inlined, namer->export->style);
		uint64_t brief = intern_scratch(namer);

		put_name(&namer->scratch, hot, inlined, NAME_MANGLED);
		uint64_t mangled = intern_scratch(namer);

		*known = brief | (mangled == brief ? 0 : mangled) << 32;
	}
	return (struct source_frame){.name = (uint32_t)*known, .mangled = (uint32_t)(*known >> 32)};
}

/* Adds the frames of the scope's callers, and then its own, which is at `line`. */
static void add_frames(struct namer *namer, const struct hot_function *hot,
		       struct debug_info *dwarf, const struct scope *scope, struct source_line line)
{
	struct export *export = namer->export;
	bool is_inlined = scope && scope->caller;

	if (is_inlined)
		add_frames(namer, hot, dwarf, scope->caller,
			   export->wants_lines ? debug_info_call_site(dwarf, scope)
					       : (struct source_line){0});
	if (is_inlined && !scope->name)
		return;
	struct source_frame frame = named_frame(namer, hot, is_inlined ? scope->name : NULL);

	frame.path = line.path ? names_add(&export->strings, span_of(line.path)) : 0;
	frame.line = line.line;
	frame.first_line = scope ? scope->first_line : 0;
	*ARRAY_PUSH(export->frames) = frame;
}

static void add_site(struct namer *namer, struct stack_frame place)
{
	struct export *export = namer->export;
	struct hot_function hot = view_function_at(export->view, place);
	struct export_site site = {
		.image = hot.image,
		.vaddr = view_name_address(export->view, place.module, place.offset).vaddr,
		.first = export->frames.count,
	};
	struct debug_info *dwarf =
		site.vaddr == OUTSIDE ? NULL
				      : export_dwarf(export, export->view->by_module[place.module]);
	struct source_line line = {0};

	if (dwarf && export->wants_lines)
		debug_info_line(dwarf, site.vaddr, &line);
	add_frames(namer, &hot, dwarf, dwarf ? debug_info_scope(dwarf, site.vaddr) : NULL, line);
	site.depth = export->frames.count - site.first;
	*ARRAY_PUSH(export->sites) = site;
}

/* Unpacking and indexing DWARF is most of the work, so files are studied side by side. */
static void study_image(void *context, size_t index, unsigned thread)
{
	const struct export *export = context;
	struct image *image = export->view->images.items[index];
	struct debug_info *dwarf = export_dwarf(export, image);

	(void)thread;
	if (!dwarf)
		return;
	ARRAY_EACH(site, export->paths.sites)
		if (export->view->by_module[site->module] == image)
			debug_info_scope(dwarf, image_address(image, site->module, site->offset));
}

static void add_sites(void *context)
{
	struct namer *namer = context;

	parallel_for(namer->export->view->images.count, study_image, namer->export);
	ARRAY_EACH(place, namer->export->paths.sites)
		add_site(namer, *place);
}

static void offer_to_do_without(struct failure *failure)
{
	if (failure->kind == FAILURE_DATA)
		failure_set(failure, "%s; --no-inline does without DWARF", failure->message);
}

void export_name(struct export *export)
{
	struct namer namer = {.export = export};

	timing_phase("name");
	names_add(&export->strings, span_of(""));
	with_amendment(add_sites, offer_to_do_without, &namer);
	buffer_release(&namer.scratch);
	map_release(&namer.known);
}
