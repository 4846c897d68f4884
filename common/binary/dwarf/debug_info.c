#include "binary/dwarf/debug_info.h"

#include <assert.h>
#include <dwarf.h>
#include <errno.h>

#include "base/map.h"
#include "base/search.h"
#include "binary/dwarf/claims.h"
#include "binary/dwarf/companions.h"
#include "binary/dwarf/die.h"

enum {
	NO_SCOPE = -1,
	CALL_DISCRIMINATOR = 0x2136, /* DW_AT_GNU_discriminator, which older headers lack */
};

struct scope_entry {
	struct scope scope; /* filled when it is first wanted */
	bool filled;
	ptrdiff_t caller;
	struct unit *unit;
	Dwarf_Die die;
};

static_assert(offsetof(struct scope_entry, scope) == 0, "a scope leads to its entry");

struct unit {
	Dwarf_Die die; /* the skeleton, with split DWARF */
	struct companion *split;
	const char *build_folder;
	bool has_lines, has_scopes;
	struct line_table lines;
	struct producer producer;
	ARRAY(struct scope_entry) scopes;
	claim_list scope_claims;
	ARRAY(struct function_part) parts;
};

struct debug_info {
	const struct elf_file *file; /* the one with the DWARF */
	struct dwarf_sections sections;
	struct dwarf_handle handle;
	struct companion supplement;
	struct package package;
	uint64_t lowest_code; /* what starts below it was discarded by the linker */
	ARRAY(struct unit) units;
	claim_list unit_claims;
	/* From the address of a member function's DIE, and of each root that has been walked. */
	struct map class_lines;
};

/* The file to blame for a unit's DIEs. */
static const struct elf_file *file_of(const struct debug_info *info, const struct unit *unit)
{
	if (!unit->split)
		return info->file;
	return unit->split->file.elf ? &unit->split->file : &info->package.whole.file;
}

/* A split unit's ranges count from the address in its skeleton, which libdw has not been shown. */
static uint64_t hidden_base(struct unit *unit, Dwarf_Die *die)
{
	Dwarf_Addr base;

	return unit->split && dwarf_hasattr(die, DW_AT_ranges) && !dwarf_lowpc(&unit->die, &base)
		       ? base
		       : 0;
}

/* Returns how many it added. */
static size_t add_claims(const struct debug_info *info, struct unit *unit, claim_list *claims,
			 Dwarf_Die *die, size_t owner)
{
	size_t before = claims->count;
	Dwarf_Addr base = 0, start, end, hidden = hidden_base(unit, die);
	ptrdiff_t at = 0;

	while ((at = dwarf_ranges(die, at, &base, &start, &end)) > 0) {
		uint64_t shift = base ? 0 : hidden;

		if (start + shift >= info->lowest_code && start < end)
			*ARRAY_PUSH(*claims) = (struct claim){start + shift, end + shift, owner};
	}
	if (at < 0)
		dwarf_fail(file_of(info, unit), ".debug_rnglists, .debug_ranges or .debug_addr");
	return claims->count - before;
}

static const struct scope *fill_scope(const struct debug_info *info, struct unit *unit,
				      size_t index)
{
	static const unsigned names[] = {DW_AT_linkage_name, DW_AT_MIPS_linkage_name, DW_AT_name,
					 0};
	struct scope_entry *entry = &unit->scopes.items[index];
	const struct elf_file *file = file_of(info, unit);
	Dwarf_Die *die = &entry->die;

	if (entry->filled)
		return &entry->scope;
	entry->filled = true;
	entry->scope.producer = &unit->producer;
	entry->scope.name = die_string(file, die, names);
	if (entry->scope.name && !*entry->scope.name)
		entry->scope.name = NULL;
	entry->scope.first_line = (uint32_t)die_inherited_number(file, die, DW_AT_decl_line);
	if (entry->caller != NO_SCOPE) {
		entry->scope.caller = fill_scope(info, unit, (size_t)entry->caller);
		entry->scope.call_line = (uint32_t)die_number(die, DW_AT_call_line);
		entry->scope.call_discriminator = (uint32_t)die_number(die, CALL_DISCRIMINATOR);
	}
	return &entry->scope;
}

struct indexing {
	const struct debug_info *info;
	struct unit *unit;
};

/* Returns the scope that the DIE's children are in. */
static ptrdiff_t add_scope(void *context, Dwarf_Die *die, ptrdiff_t outer)
{
	const struct indexing *indexing = context;
	struct unit *unit = indexing->unit;
	int tag = dwarf_tag(die);

	if (tag != DW_TAG_subprogram && tag != DW_TAG_inlined_subroutine)
		return outer;

	size_t index = unit->scopes.count;
	size_t claimed = add_claims(indexing->info, unit, &unit->scope_claims, die, index);

	if (!claimed && tag == DW_TAG_subprogram)
		return NO_SCOPE;
	if (outer == NO_SCOPE && tag == DW_TAG_inlined_subroutine) {
		unit->scope_claims.count -= claimed; /* its function was discarded */
		return NO_SCOPE;
	}
	*ARRAY_PUSH(unit->scopes) = (struct scope_entry){
		.scope.start =
			claimed ? unit->scope_claims.items[unit->scope_claims.count - claimed].start
				: 0,
		.unit = unit,
		.caller = tag == DW_TAG_subprogram ? NO_SCOPE : outer,
		.die = *die};
	return (ptrdiff_t)index;
}

static const char *own_string(const struct debug_info *info, Dwarf_Die *die, unsigned attribute)
{
	return dwarf_hasattr(die, attribute)
		       ? die_string(info->file, die, (const unsigned[]){attribute, 0})
		       : NULL;
}

/* A section from the offset that a skeleton gives in one of two attributes. */
static struct span share_of(struct span section, Dwarf_Die *skeleton, unsigned standard,
			    unsigned gnu)
{
	uint64_t offset = die_number(skeleton, dwarf_hasattr(skeleton, gnu) ? gnu : standard);

	section.at += MIN(offset, span_length(section));
	return section;
}

/* The DIE that has the unit's functions under it: with split DWARF, one in another file. */
static Dwarf_Die root_of_unit(struct debug_info *info, struct unit *unit)
{
	const struct span *bytes = info->sections.bytes;
	struct skeleton skeleton = {0};
	Dwarf_Die *die = &unit->die;
	uint8_t type;

	if (dwarf_cu_info(die->cu, NULL, &type, NULL, NULL, &skeleton.id, NULL, NULL))
		dwarf_fail(info->file, ".debug_info");
	if (type != DW_UT_skeleton)
		return *die;
	skeleton.name = own_string(info, die,
				   dwarf_hasattr(die, DW_AT_dwo_name) ? DW_AT_dwo_name
								      : DW_AT_GNU_dwo_name);
	skeleton.build_folder = own_string(info, die, DW_AT_comp_dir);
	skeleton.addresses =
		share_of(bytes[SECTION_ADDR], die, DW_AT_addr_base, DW_AT_GNU_addr_base);
	skeleton.ranges = share_of(bytes[SECTION_RANGES], die, 0, DW_AT_GNU_ranges_base);
	if (!unit->split)
		unit->split = xcalloc(1, sizeof(*unit->split));
	companion_release(unit->split);
	return split_unit_open(unit->split, &skeleton, &info->package);
}

static int compare_parts(const void *left, const void *right)
{
	const struct function_part *a = left, *b = right;

	return a->start != b->start ? COMPARE(a->start, b->start) : strcmp(a->name, b->name);
}

/* "GNU C++17 12.2.0 -mtune=generic -O2", or "Debian clang version 22.1.8". */
static struct producer producer_of(const char *text)
{
	struct span rest = span_of(text ? text : "");
	struct producer producer = {0};
	uint64_t major;

	if (!span_take(&rest, "GNU ") || span_is(span_take_word(&rest), "AS")) {
		producer.omits_first_lines = text && strstr(text, "clang version");
		return producer;
	}
	span_take_blanks(&rest);
	if (span_take_decimal(&rest, &major))
		producer.gcc_version = (unsigned)MIN(major, UINT8_MAX);
	return producer;
}

static void index_scopes(struct debug_info *info, struct unit *unit)
{
	errno = 0;

	Dwarf_Die root = root_of_unit(info, unit);

	unit->producer = producer_of(own_string(info, &root, DW_AT_producer));
	unit->producer.unit = own_string(info, &root, DW_AT_name);
	die_walk(&(struct die_walk){file_of(info, unit), add_scope, &(struct indexing){info, unit}},
		 &root, NO_SCOPE);
	ARRAY_EACH(claim, unit->scope_claims) {
		if (unit->scopes.items[claim->owner].caller != NO_SCOPE)
			continue;
		const struct scope *scope = fill_scope(info, unit, claim->owner);

		unit->producer.omits_first_lines &= !scope->first_line;
		if (scope->name)
			*ARRAY_PUSH(unit->parts) =
				(struct function_part){claim->start, claim->end, scope->name};
	}
	ARRAY_SORT(unit->parts, compare_parts);
	claims_settle(&unit->scope_claims, true);
	unit->has_scopes = true;
}

static void index_lines(const struct debug_info *info, struct unit *unit)
{
	const struct span *bytes = info->sections.bytes;
	struct line_sections sections = {.lines = bytes[SECTION_LINE],
					 .line_strings = bytes[SECTION_LINE_STR],
					 .strings = bytes[SECTION_STR],
					 .lowest_code = info->lowest_code};
	Dwarf_Attribute found;
	Dwarf_Word offset;

	if (dwarf_attr(&unit->die, DW_AT_stmt_list, &found)) {
		if (span_empty(sections.lines))
			die("%s: its section .debug_line is missing", printable(info->file->path));
		if (dwarf_formudata(&found, &offset))
			dwarf_fail(info->file, ".debug_line");

		const char *fault = line_table_read(&unit->lines, &sections, offset);

		if (fault) {
			line_table_release(&unit->lines);
			die("%s: cannot read the line table at %#llx of .debug_line: %s",
			    printable(info->file->path), (unsigned long long)offset, fault);
		}
	}
	unit->build_folder = own_string(info, &unit->die, DW_AT_comp_dir);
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

	if (unit && !unit->has_scopes)
		index_scopes(info, unit);
	return unit;
}

static struct unit *unit_with_lines(struct debug_info *info, uint64_t vaddr)
{
	struct unit *unit = unit_at(info, vaddr);

	if (unit && !unit->has_lines)
		index_lines(info, unit);
	return unit;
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
	struct unit *unit = unit_with_scopes(info, vaddr);
	const struct claim *claim = unit ? claims_find(&unit->scope_claims, vaddr) : NULL;

	return claim ? fill_scope(info, unit, claim->owner) : NULL;
}

struct source_line debug_info_call_site(struct debug_info *info, const struct scope *scope)
{
	struct scope_entry entry = *(const struct scope_entry *)scope;
	struct unit *unit = entry.unit;
	uint32_t file = (uint32_t)die_number(&entry.die, DW_AT_call_file);

	if (!unit->has_lines)
		index_lines(info, unit);
	return (struct source_line){.path = line_table_path(&unit->lines, file, unit->build_folder),
				    .line = scope->call_line,
				    .discriminator = scope->call_discriminator};
}

const struct function_part *debug_info_part(struct debug_info *info, uint64_t vaddr)
{
	const struct unit *unit = unit_with_scopes(info, vaddr);
	const struct function_part *part = unit ? ARRAY_FLOOR(unit->parts, start, vaddr) : NULL;

	return part && vaddr < part->end ? part : NULL;
}

void debug_info_each_part(const struct debug_info *info,
			  void (*visit)(void *context, const struct function_part *part),
			  void *context)
{
	ARRAY_EACH(unit, info->units)
		ARRAY_EACH(part, unit->parts)
			visit(context, part);
}

const struct producer *debug_info_producer(struct debug_info *info, uint64_t vaddr)
{
	const struct unit *unit = unit_with_scopes(info, vaddr);

	return unit ? &unit->producer : NULL;
}

/* Returns the line of the class that the DIE's children are members of, or 0. */
static ptrdiff_t note_class_line(void *class_lines, Dwarf_Die *die, ptrdiff_t outer)
{
	int tag = dwarf_tag(die);

	if (tag == DW_TAG_subprogram && outer && !dwarf_hasattr(die, DW_AT_decl_line))
		*map_insert(class_lines, (uintptr_t)die->addr) = (uint64_t)outer;
	if (tag != DW_TAG_structure_type && tag != DW_TAG_class_type && tag != DW_TAG_union_type)
		return 0;
	return (ptrdiff_t)die_number(die, DW_AT_decl_line);
}

/* A DIE does not know its parent, so the unit that declares the function is walked once. */
uint32_t debug_info_class_line(struct debug_info *info, const struct scope *scope)
{
	Dwarf_Die declaration =
			  die_declaration(info->file, ((const struct scope_entry *)scope)->die),
		  root;

	if (dwarf_diecu(&declaration, &root, NULL, NULL) &&
	    !map_find(&info->class_lines, (uintptr_t)root.addr)) {
		map_insert(&info->class_lines, (uintptr_t)root.addr);
		die_walk(&(struct die_walk){info->file, note_class_line, &info->class_lines}, &root,
			 0);
	}

	const uint64_t *line = map_find(&info->class_lines, (uintptr_t)declaration.addr);

	return line ? (uint32_t)*line : 0;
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
static void list_units(void *context)
{
	struct debug_info *info = context;
	struct unit unit = {0};
	Dwarf_CU *cu = NULL;
	int status;

	dwarf_sections_read(&info->sections, info->file, "");
	if (span_empty(info->sections.bytes[SECTION_ABBREV]))
		die("%s: its section .debug_abbrev is missing", printable(info->file->path));
	supplement_open(&info->supplement, info->file, info->package.search);
	errno = 0;
	if (!dwarf_handle_open(&info->handle, info->sections.bytes))
		dwarf_fail(info->file, ".debug_info");
	if (info->supplement.handle.dwarf)
		dwarf_setalt(info->handle.dwarf, info->supplement.handle.dwarf);
	while (!(status = dwarf_get_units(info->handle.dwarf, cu, &cu, NULL, NULL, &unit.die,
					  NULL))) {
		if (unit.die.addr && dwarf_tag(&unit.die) == DW_TAG_invalid)
			dwarf_fail(info->file, ".debug_abbrev");
		if (unit.die.addr &&
		    add_claims(info, &unit, &info->unit_claims, &unit.die, info->units.count))
			*ARRAY_PUSH(info->units) = unit;
	}
	if (status < 0 || !cu)
		dwarf_fail(info->file, ".debug_info");
	claims_settle(&info->unit_claims, false);
}

bool debug_info_present(const struct elf_file *file)
{
	return dwarf_section_named(file, "info") ||
	       dwarf_section_named(elf_file_unstripped(file), "info");
}

struct debug_info *debug_info_open(const struct elf_file *file, const struct file_search *search)
{
	if (!debug_info_present(file))
		die("%s: no DWARF; build with -g, or name its debug file with --debug-binary",
		    printable(file->path));

	struct debug_info *info = xcalloc(1, sizeof(*info));
	struct failure failure;

	info->file = dwarf_section_named(elf_file_unstripped(file), "info")
			     ? elf_file_unstripped(file)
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
		ARRAY_RELEASE(unit->scopes);
		ARRAY_RELEASE(unit->scope_claims);
		ARRAY_RELEASE(unit->parts);
	}
	ARRAY_RELEASE(info->units);
	ARRAY_RELEASE(info->unit_claims);
	map_release(&info->class_lines);
	dwarf_handle_release(&info->handle);
	dwarf_sections_release(&info->sections);
	companion_release(&info->supplement);
	companion_release(&info->package.whole);
	free(info);
}
