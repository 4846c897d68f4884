#include "binary/dwarf/debug_info.h"

#include "base/parallel.h"
#include "base/sort.h"
#include "binary/dwarf/companions.h"
#include "binary/dwarf/ranges.h"

#define NO_LINE_TABLE UINT64_MAX

/* A unit that has code. */
struct unit {
	const struct dwarf_unit *dwarf; /* the skeleton, with split DWARF */
	const struct dwarf_unit *full;	/* once it is sought: the same, or the one in `split` */
	struct companion *split;
	const char *build_folder;
	uint64_t line_table; /* its offset, or NO_LINE_TABLE */
	bool has_lines, has_scopes;
	struct line_table lines;
	struct scopes scopes;
	size_t first_scope; /* the number of the first of them */
};

struct debug_info {
	const struct elf_file *file; /* the one with the DWARF */
	struct dwarf_sections sections;
	struct dwarf_file dwarf;
	struct companion supplement;
	struct package package;
	uint64_t lowest_code; /* what starts below it was discarded by the linker */
	ARRAY(struct unit) units;
	claim_list unit_claims;
	_Atomic size_t scope_count;
	struct map class_lines;
};

static const struct dwarf_unit *open_split_unit(struct debug_info *info, struct unit *unit)
{
	const struct span *bytes = info->sections.bytes;
	struct die root;

	die_read_root(&root, unit->dwarf);

	struct skeleton skeleton = {
		.id = unit->dwarf->id,
		.base_vaddr = unit->dwarf->base_vaddr,
		.name = die_string(&root, DIE_DWO_NAME),
		.build_folder = die_string(&root, DIE_COMP_DIR),
		.addresses = cursor_from(bytes[SECTION_ADDR], unit->dwarf->addr_base).rest,
		.ranges = cursor_from(bytes[SECTION_RANGES], die_number(&root, DIE_RANGES_BASE))
				  .rest};

	package_seek(&info->package);
	if (!unit->split)
		unit->split = xcalloc(1, sizeof(*unit->split));
	companion_release(unit->split);
	return split_unit_open(unit->split, &skeleton, &info->package);
}

/* The unit that has the functions under it: with split DWARF, one in another file. */
static void find_full_unit(struct debug_info *info, struct unit *unit)
{
	if (!unit->full)
		unit->full = unit->dwarf->type == DW_UT_skeleton ? open_split_unit(info, unit)
								 : unit->dwarf;
}

static void index_scopes(struct debug_info *info, struct unit *unit)
{
	scopes_release(&unit->scopes); /* an earlier try may have died */
	scopes_read(&unit->scopes, unit->full, info->lowest_code);
	unit->first_scope = 1 + atomic_fetch_add(&info->scope_count, unit->scopes.list.count);
	unit->has_scopes = true;
}

static void read_lines(const struct debug_info *info, const struct unit *unit,
		       struct line_table *table)
{
	const struct span *bytes = info->sections.bytes;
	struct line_sections sections = {.lines = bytes[SECTION_LINE],
					 .line_strings = bytes[SECTION_LINE_STR],
					 .strings = bytes[SECTION_STR],
					 .lowest_code = info->lowest_code};

	if (unit->line_table == NO_LINE_TABLE)
		return;
	if (span_empty(sections.lines))
		die("%s: its section .debug_line is missing", printable(info->file->path));

	const char *fault = line_table_read(table, &sections, unit->line_table);

	if (fault) {
		line_table_release(table);
		die("%s: cannot read the line table at %#llx of .debug_line: %s",
		    printable(info->file->path), (unsigned long long)unit->line_table, fault);
	}
}

static void index_lines(const struct debug_info *info, struct unit *unit)
{
	struct die root;

	die_read_root(&root, unit->dwarf);
	unit->build_folder = die_string(&root, DIE_COMP_DIR);
	read_lines(info, unit, &unit->lines);
	unit->has_lines = true;
}

static struct unit *unit_at(const struct debug_info *info, uint64_t vaddr)
{
	const struct claim *claim = claims_find(&info->unit_claims, vaddr);

	return claim ? &info->units.items[claim->owner] : NULL;
}

static struct unit *unit_with_scopes(struct debug_info *info, uint64_t vaddr)
{
	struct unit *unit = unit_at(info, vaddr);

	if (unit && !unit->has_scopes) {
		find_full_unit(info, unit);
		index_scopes(info, unit);
	}
	return unit;
}

static struct unit *unit_with_lines(struct debug_info *info, uint64_t vaddr)
{
	struct unit *unit = unit_at(info, vaddr);

	if (unit && !unit->has_lines)
		index_lines(info, unit);
	return unit;
}

/* Addresses that follow each other in a list, and lie in one unit. */
struct run {
	uint64_t unit;
	size_t first, end;
};

/* Work on many addresses. Each unit is left to one thread. */
struct survey {
	struct debug_info *info;
	const address_list *vaddrs;
	struct source_place *places; /* or NULL */
	ARRAY(struct run) runs;	     /* by unit */
	struct line_table *tables;   /* by thread */
	unsigned width;
};

static void locate_run(const struct survey *survey, const struct unit *unit,
		       const struct line_table *lines, const struct run *run)
{
	const struct claim *claim = NULL;
	struct line_search search = {0};

	for (size_t i = run->first; i < run->end; i++) {
		uint64_t vaddr = survey->vaddrs->items[i];

		claim = claims_find_after(&unit->scopes.claims, claim, vaddr);

		const struct line_row *row = line_table_find_next(lines, &search, vaddr);

		survey->places[i] = (struct source_place){
			.scope = claim ? (uint32_t)(unit->first_scope + claim->owner) : 0,
			.line = row ? row->line : 0,
			.discriminator = row ? row->discriminator : 0};
	}
}

/* Line tables are not kept: those of a kernel would take 150 MB. */
static void survey_unit(void *context, size_t index, unsigned thread)
{
	const struct survey *survey = context;
	struct unit *unit = &survey->info->units.items[index];
	struct line_table *lines = &survey->tables[thread];

	if (!ARRAY_FIND(survey->runs, unit, index))
		return;
	if (!unit->has_scopes)
		index_scopes(survey->info, unit);
	if (!survey->places)
		return;
	line_table_empty(lines);
	if (unit->scopes.list.count)
		read_lines(survey->info, unit, lines);
	ARRAY_EACH_EQUAL(run, survey->runs, unit, index)
		locate_run(survey, unit, lines, run);
}

static void survey_units(void *context)
{
	struct survey *survey = context;
	struct debug_info *info = survey->info;
	const address_list *vaddrs = survey->vaddrs;

	for (size_t first = 0, end; first < vaddrs->count; first = end) {
		const struct claim *claim = claims_find(&info->unit_claims, vaddrs->items[first]);

		for (end = first + 1;
		     end < vaddrs->count && claim_holds(claim, vaddrs->items[end]);)
			end++;
		if (claim) {
			find_full_unit(info, &info->units.items[claim->owner]);
			*ARRAY_PUSH(survey->runs) = (struct run){claim->owner, first, end};
		}
	}
	ARRAY_SORT_BY(survey->runs, unit);
	parallel_for_on(survey->width, info->units.count, survey_unit, survey);
}

static void release_survey(void *context)
{
	struct survey *survey = context;

	for (unsigned i = 0; i < survey->width; i++)
		line_table_release(&survey->tables[i]);
	free(survey->tables);
	ARRAY_RELEASE(survey->runs);
}

void debug_info_locate(struct debug_info *info, const address_list *vaddrs,
		       struct source_place *places)
{
	struct survey survey = {
		.info = info, .vaddrs = vaddrs, .places = places, .width = parallel_width()};

	survey.tables = xcalloc(survey.width, sizeof(*survey.tables));
	with_clean_up(survey_units, release_survey, &survey);
	/* Little more will be read of these, which are 180 MB of a kernel. */
	elf_file_evict(info->file, info->sections.bytes[SECTION_INFO]);
	elf_file_evict(info->file, info->sections.bytes[SECTION_LINE]);
}

void debug_info_index(struct debug_info *info, const address_list *vaddrs)
{
	debug_info_locate(info, vaddrs, NULL);
}

struct line_rows debug_info_rows(struct debug_info *info, uint64_t start, uint64_t end)
{
	const struct unit *unit = unit_with_lines(info, start);

	return unit ? line_table_rows(&unit->lines, start, end) : (struct line_rows){0};
}

bool debug_info_line(struct debug_info *info, uint64_t vaddr, struct source_line *line)
{
	struct unit *unit = unit_with_lines(info, vaddr);
	const struct line_row *row = unit ? line_table_find(&unit->lines, vaddr) : NULL;

	if (row)
		*line = (struct source_line){
			line_table_path(&unit->lines, row->file, unit->build_folder), row->line,
			row->discriminator};
	return row;
}

const struct scope *debug_info_scope(struct debug_info *info, uint64_t vaddr)
{
	const struct unit *unit = unit_with_scopes(info, vaddr);
	const struct claim *claim = unit ? claims_find(&unit->scopes.claims, vaddr) : NULL;

	return claim ? &unit->scopes.list.items[claim->owner] : NULL;
}

/* A scope's producer lies within its unit. */
static struct unit *unit_of(const struct scope *scope)
{
	return (struct unit *)((const char *)scope->producer -
			       offsetof(struct unit, scopes.producer));
}

size_t debug_info_scope_number(const struct scope *scope)
{
	const struct unit *unit = unit_of(scope);

	return unit->first_scope + (size_t)(scope - unit->scopes.list.items);
}

size_t debug_info_scope_count(const struct debug_info *info)
{
	return info->scope_count;
}

struct source_line debug_info_call_site(struct debug_info *info, const struct scope *scope)
{
	struct unit *unit = unit_of(scope);

	if (!unit->has_lines)
		index_lines(info, unit);
	return (struct source_line){
		.path = line_table_path(&unit->lines, scope->call_file, unit->build_folder),
		.line = scope->call_line,
		.discriminator = scope->call_discriminator};
}

const struct function_part *debug_info_part(struct debug_info *info, uint64_t vaddr)
{
	const struct unit *unit = unit_with_scopes(info, vaddr);
	const struct function_part *part =
		unit ? ARRAY_FLOOR(unit->scopes.parts, start, vaddr) : NULL;

	return part && vaddr < part->end ? part : NULL;
}

void debug_info_each_part(const struct debug_info *info,
			  void (*visit)(void *context, const struct function_part *part),
			  void *context)
{
	ARRAY_EACH(unit, info->units)
		ARRAY_EACH(part, unit->scopes.parts)
			visit(context, part);
}

const struct producer *debug_info_producer(struct debug_info *info, uint64_t vaddr)
{
	const struct unit *unit = unit_with_scopes(info, vaddr);

	return unit ? &unit->scopes.producer : NULL;
}

uint32_t debug_info_class_line(struct debug_info *info, const struct scope *scope)
{
	return scopes_class_line(&unit_of(scope)->scopes, scope, &info->class_lines);
}

static uint64_t lowest_code(const struct elf_file *file)
{
	uint64_t lowest = UINT64_MAX;

	ARRAY_EACH(section, file->sections)
		if (section->flags & SHF_EXECINSTR)
			lowest = MIN(lowest, section->vaddr);
	return lowest;
}

/* Units are found by their own ranges, since clang writes no .debug_aranges. */
static void add_unit(struct debug_info *info, const struct dwarf_unit *dwarf)
{
	struct unit unit = {.dwarf = dwarf, .line_table = NO_LINE_TABLE};
	size_t before = info->unit_claims.count;
	struct die root;

	die_read_root(&root, dwarf);
	die_claim_ranges(&root, &info->unit_claims, info->units.count, info->lowest_code);
	if (die_has(&root, DIE_STMT_LIST))
		unit.line_table = die_number(&root, DIE_STMT_LIST);
	if (info->unit_claims.count > before)
		*ARRAY_PUSH(info->units) = unit;
}

static void list_units(void *context)
{
	struct debug_info *info = context;

	dwarf_sections_read(&info->sections, info->file, "");
	if (span_empty(info->sections.bytes[SECTION_ABBREV]))
		die("%s: its section .debug_abbrev is missing", printable(info->file->path));
	supplement_open(&info->supplement, info->file, info->package.search);
	dwarf_file_init(&info->dwarf, info->file, info->sections.bytes);
	if (info->supplement.dwarf.file)
		info->dwarf.supplement = &info->supplement.dwarf;
	if (!info->dwarf.units.count)
		dwarf_fail(&info->dwarf, ".debug_info", "it has no units");
	ARRAY_EACH(unit, info->dwarf.units)
		add_unit(info, unit);
	claims_settle(&info->unit_claims, false);
}

bool debug_info_present(const struct elf_file *file)
{
	return has_debug_info_section(file) || has_debug_info_section(elf_file_unstripped(file));
}

struct debug_info *debug_info_open(const struct elf_file *file, const struct file_search *search)
{
	if (!debug_info_present(file))
		die("%s: no DWARF; build with -g, or name its debug file with --debug-binary",
		    printable(file->path));

	struct debug_info *info = xcalloc(1, sizeof(*info));
	struct failure failure;

	info->file = has_debug_info_section(elf_file_unstripped(file)) ? elf_file_unstripped(file)
								       : file;
	info->package =
		(struct package){.binary = file, .debug_file = info->file, .search = search};
	info->lowest_code = lowest_code(info->file);
	if (attempt(list_units, info, &failure))
		return info;
	debug_info_close(info);
	failure_raise(&failure);
}

void debug_info_close(struct debug_info *info)
{
	if (!info)
		return;
	ARRAY_EACH(unit, info->units) {
		if (unit->split)
			companion_release(unit->split);
		free(unit->split);
		line_table_release(&unit->lines);
		scopes_release(&unit->scopes);
	}
	ARRAY_RELEASE(info->units);
	ARRAY_RELEASE(info->unit_claims);
	map_release(&info->class_lines);
	dwarf_file_release(&info->dwarf);
	dwarf_sections_release(&info->sections);
	companion_release(&info->supplement);
	companion_release(&info->package.whole);
	free(info);
}
