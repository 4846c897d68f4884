#include "binary/debug_info.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/search.h"
#include "binary/line_table.h"

enum {
	NO_SCOPE = -1,
	NESTING_LIMIT = 4096,
	/* ELFCOMPRESS_ZSTD and DW_AT_GNU_discriminator, which older headers lack. */
	COMPRESSED_WITH_ZSTD = 2,
	CALL_DISCRIMINATOR = 0x2136,
};

/* The addresses from `start` up to `end` belong to a unit or a scope. */
struct claim {
	uint64_t start, end;
	size_t owner;
};

typedef ARRAY(struct claim) claim_list;

struct scope_entry {
	struct scope scope; /* filled when it is first wanted */
	bool filled;
	ptrdiff_t caller;
	Dwarf_Die die;
};

struct unit {
	Dwarf_Die die; /* the skeleton, with split DWARF */
	const char *build_folder;
	bool has_lines, has_scopes;
	struct line_table lines;
	ARRAY(struct scope_entry) scopes;
	claim_list scope_claims;
	ARRAY(struct function_part) parts;
};

struct debug_info {
	const struct elf_file *file; /* the one with the DWARF */
	int fd;
	Dwarf *dwarf;
	struct line_sections sections;
	ARRAY(struct unit) units;
	claim_list unit_claims;
};

static int compare_claims(const void *left, const void *right)
{
	const struct claim *a = left, *b = right;

	return COMPARE(a->start, b->start);
}

/* Drops the claims that have ended by `vaddr`, and returns the strongest of the rest. */
static const struct claim *strongest_open(claim_list *open, uint64_t vaddr, bool last_wins)
{
	const struct claim *best = NULL;

	for (size_t i = 0; i < open->count;) {
		struct claim *claim = &open->items[i];

		if (claim->end <= vaddr) {
			*claim = open->items[--open->count];
			continue;
		}
		if (!best || (claim->owner > best->owner) == last_wins)
			best = claim;
		i++;
	}
	return best;
}

/* Makes the claims sorted and disjoint. Where they overlap, the first or last owner wins. */
static void settle_claims(claim_list *claims, bool last_wins)
{
	claim_list open = {0}, settled = {0};
	size_t next = 0;

	ARRAY_SORT(*claims, compare_claims);
	for (uint64_t at = 0; at != UINT64_MAX;) {
		while (next < claims->count && claims->items[next].start <= at)
			*ARRAY_PUSH(open) = claims->items[next++];

		const struct claim *best = strongest_open(&open, at, last_wins);
		uint64_t end = next < claims->count ? claims->items[next].start : UINT64_MAX;

		if (best) {
			end = MIN(end, best->end);
			*ARRAY_PUSH(settled) = (struct claim){at, end, best->owner};
		}
		at = end;
	}
	ARRAY_RELEASE(open);
	ARRAY_RELEASE(*claims);
	*claims = settled;
}

static const struct claim *find_claim(const claim_list *claims, uint64_t vaddr)
{
	const struct claim *claim = ARRAY_FLOOR(*claims, start, vaddr);

	return claim && vaddr < claim->end ? claim : NULL;
}

/* Returns how many it added. Code that the linker discarded is left at or near address 0. */
static size_t add_claims(const struct debug_info *info, claim_list *claims, Dwarf_Die *die,
			 size_t owner)
{
	size_t before = claims->count;
	Dwarf_Addr base, start, end;

	for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;)
		if (start >= info->sections.lowest_code && start < end)
			*ARRAY_PUSH(*claims) = (struct claim){start, end, owner};
	return claims->count - before;
}

static noreturn void die_unreadable(const struct elf_file *file)
{
	const char *cause = dwarf_errmsg(-1);

	ARRAY_EACH(section, file->sections)
		if (section->flags & SHF_COMPRESSED && section->bytes && section->size &&
		    section->bytes[0] == COMPRESSED_WITH_ZSTD)
			die("%s: this libdw cannot read DWARF compressed with zstd; build with -gz=zlib, or run objcopy --decompress-debug-sections",
			    printable(file->path));
	die("%s: cannot read its DWARF: %s", printable(file->path), cause);
}

static uint32_t number_of(Dwarf_Attribute *attribute)
{
	Dwarf_Word value;

	return attribute && !dwarf_formudata(attribute, &value) ? (uint32_t)value : 0;
}

/* The first of the attributes that the DIE, its abstract origin or its declaration has. */
static const char *first_string(Dwarf_Die *die, const unsigned *attributes)
{
	Dwarf_Attribute found;

	for (; *attributes; attributes++)
		if (dwarf_attr_integrate(die, *attributes, &found))
			return dwarf_formstring(&found);
	return NULL;
}

static const struct scope *fill_scope(struct unit *unit, size_t index)
{
	static const unsigned names[] = {DW_AT_linkage_name, DW_AT_MIPS_linkage_name, DW_AT_name,
					 0};
	struct scope_entry *entry = &unit->scopes.items[index];
	Dwarf_Die *die = &entry->die;
	Dwarf_Attribute found;

	if (entry->filled)
		return &entry->scope;
	entry->filled = true;
	entry->scope.name = first_string(die, names);
	entry->scope.first_line = number_of(dwarf_attr_integrate(die, DW_AT_decl_line, &found));
	if (entry->caller != NO_SCOPE) {
		entry->scope.caller = fill_scope(unit, (size_t)entry->caller);
		entry->scope.call_line = number_of(dwarf_attr(die, DW_AT_call_line, &found));
		entry->scope.call_discriminator =
			number_of(dwarf_attr(die, CALL_DISCRIMINATOR, &found));
	}
	return &entry->scope;
}

/* Returns the scope that the DIE's children are in. */
static ptrdiff_t add_scope(const struct debug_info *info, struct unit *unit, Dwarf_Die *die,
			   ptrdiff_t outer)
{
	int tag = dwarf_tag(die);

	if (tag != DW_TAG_subprogram && tag != DW_TAG_inlined_subroutine)
		return outer;

	size_t index = unit->scopes.count;
	size_t claimed = add_claims(info, &unit->scope_claims, die, index);

	if (!claimed && tag == DW_TAG_subprogram)
		return NO_SCOPE;
	if (outer == NO_SCOPE && tag == DW_TAG_inlined_subroutine) {
		unit->scope_claims.count -= claimed; /* its function was discarded */
		return NO_SCOPE;
	}
	*ARRAY_PUSH(unit->scopes) = (struct scope_entry){
		.caller = tag == DW_TAG_subprogram ? NO_SCOPE : outer, .die = *die};
	return (ptrdiff_t)index;
}

/*
 * Walks a DIE's children, and returns the address after them, or NULL at the end of the unit.
 * Going on from that address keeps the walk linear: asking libdw for the sibling of a DIE with
 * children would skip over them all again, at every depth.
 */
static uint8_t *add_children(const struct debug_info *info, struct unit *unit, Dwarf_Die child,
			     ptrdiff_t outer, unsigned depth, const uint8_t *unit_end)
{
	if (depth > NESTING_LIMIT)
		die("%s: its DWARF nests over %d deep", printable(info->file->path), NESTING_LIMIT);
	for (;;) {
		ptrdiff_t scope = add_scope(info, unit, &child, outer);
		Dwarf_Die other = {0};
		uint8_t *next;

		if (!dwarf_child(&child, &other)) {
			next = add_children(info, unit, other, scope, depth + 1, unit_end);
		} else {
			if (dwarf_siblingof(&child, &other) < 0)
				die_unreadable(info->file);
			next = other.addr;
		}
		if (!next || next >= unit_end)
			return NULL;
		if (!*next)
			return next + 1;
		if (!dwarf_die_addr_die(dwarf_cu_getdwarf(child.cu), next, &child))
			die_unreadable(info->file);
	}
}

static const uint8_t *end_of_unit(const struct debug_info *info, Dwarf_Die *root)
{
	Dwarf_Off offset = dwarf_dieoffset(root), next;

	if (dwarf_nextcu(dwarf_cu_getdwarf(root->cu), offset - dwarf_cuoffset(root), &next, NULL,
			 NULL, NULL, NULL))
		die_unreadable(info->file);
	return (const uint8_t *)root->addr + (next - offset);
}

/* The DIE that has the unit's functions under it: with split DWARF, one in a .dwo file. */
static Dwarf_Die root_of_unit(const struct debug_info *info, struct unit *unit)
{
	static const unsigned names[] = {DW_AT_dwo_name, DW_AT_GNU_dwo_name, 0};
	Dwarf_Die split;
	uint8_t type;

	if (dwarf_cu_info(unit->die.cu, NULL, &type, NULL, &split, NULL, NULL, NULL))
		die_unreadable(info->file);
	if (type != DW_UT_skeleton)
		return unit->die;
	if (split.addr)
		return split;

	const char *name = first_string(&unit->die, names);

	die("%s: its split DWARF file '%s' is missing or stale, and this libdw may not read .dwp packages; keep the .dwo files, or build without -gsplit-dwarf",
	    printable(info->file->path), printable(name ? name : "?"));
}

static int compare_parts(const void *left, const void *right)
{
	const struct function_part *a = left, *b = right;

	return a->start != b->start ? COMPARE(a->start, b->start) : strcmp(a->name, b->name);
}

static void index_scopes(const struct debug_info *info, struct unit *unit)
{
	Dwarf_Die root = root_of_unit(info, unit), child;

	if (!dwarf_child(&root, &child))
		add_children(info, unit, child, NO_SCOPE, 0, end_of_unit(info, &root));
	for (size_t i = 0; i < unit->scope_claims.count; i++) {
		struct claim claim = unit->scope_claims.items[i];

		if (unit->scopes.items[claim.owner].caller != NO_SCOPE)
			continue;
		const char *name = fill_scope(unit, claim.owner)->name;

		if (name)
			*ARRAY_PUSH(unit->parts) =
				(struct function_part){claim.start, claim.end, name};
	}
	ARRAY_SORT(unit->parts, compare_parts);
	settle_claims(&unit->scope_claims, true);
	unit->has_scopes = true;
}

static void index_lines(const struct debug_info *info, struct unit *unit)
{
	Dwarf_Attribute found;
	Dwarf_Word offset;

	if (!dwarf_formudata(dwarf_attr(&unit->die, DW_AT_stmt_list, &found), &offset)) {
		const char *fault = line_table_read(&unit->lines, &info->sections, offset);

		if (fault) {
			line_table_release(&unit->lines);
			die("%s: cannot read the line table at %#llx: %s",
			    printable(info->file->path), (unsigned long long)offset, fault);
		}
	}
	unit->build_folder = dwarf_formstring(dwarf_attr(&unit->die, DW_AT_comp_dir, &found));
	unit->has_lines = true;
}

static struct unit *unit_at(const struct debug_info *info, uint64_t vaddr)
{
	const struct claim *claim = find_claim(&info->unit_claims, vaddr);

	return claim ? &info->units.items[claim->owner] : NULL;
}

static struct unit *unit_with_scopes(const struct debug_info *info, uint64_t vaddr)
{
	struct unit *unit = unit_at(info, vaddr);

	if (unit && !unit->has_scopes)
		index_scopes(info, unit);
	return unit;
}

bool debug_info_line(struct debug_info *info, uint64_t vaddr, struct source_line *line)
{
	struct unit *unit = unit_at(info, vaddr);

	if (unit && !unit->has_lines)
		index_lines(info, unit);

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
	const struct claim *claim = unit ? find_claim(&unit->scope_claims, vaddr) : NULL;

	return claim ? fill_scope(unit, claim->owner) : NULL;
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

/* The section .debug_NAME, or .zdebug_NAME as old linkers call a compressed one. */
static const struct elf_section *debug_section(const struct elf_file *file, const char *name)
{
	ARRAY_EACH(section, file->sections) {
		struct span rest = span_of(section->name);

		if (section->bytes &&
		    (span_take(&rest, ".debug_") || span_take(&rest, ".zdebug_")) &&
		    span_is(rest, name))
			return section;
	}
	return NULL;
}

/* libdw's copy of a section, which it has decompressed. */
static struct span section_bytes(const struct debug_info *info, const char *name)
{
	const struct elf_section *section = debug_section(info->file, name);
	size_t index = section ? (size_t)(section - info->file->sections.items) : 0;
	const Elf_Data *data = elf_getdata(elf_getscn(dwarf_getelf(info->dwarf), index), NULL);

	if (!data || !data->d_buf)
		return span_of("");
	return (struct span){data->d_buf, (const char *)data->d_buf + data->d_size};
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
	Dwarf_CU *cu = NULL;
	Dwarf_Die die;
	int status;

	info->dwarf = dwarf_begin(info->fd, DWARF_C_READ);
	if (!info->dwarf)
		die_unreadable(info->file);
	info->sections =
		(struct line_sections){section_bytes(info, "line"), section_bytes(info, "line_str"),
				       section_bytes(info, "str"), lowest_code(info->file)};
	while (!(status = dwarf_get_units(info->dwarf, cu, &cu, NULL, NULL, &die, NULL)))
		if (die.addr && add_claims(info, &info->unit_claims, &die, info->units.count))
			*ARRAY_PUSH(info->units) = (struct unit){die};
	if (status < 0 || !cu)
		die_unreadable(info->file);
	settle_claims(&info->unit_claims, false);
}

bool debug_info_present(const struct elf_file *file)
{
	return debug_section(file, "info") || debug_section(elf_file_unstripped(file), "info");
}

struct debug_info *debug_info_open(const struct elf_file *file)
{
	if (!debug_info_present(file))
		die("%s: no DWARF; build with -g, or name its debug file with --debug-binary",
		    printable(file->path));
	if (debug_section(elf_file_unstripped(file), "info"))
		file = elf_file_unstripped(file);

	/* libdw finds .dwo and dwz files from the path of a descriptor. */
	int fd = open(file->path, O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		die("%s: %s", printable(file->path), strerror(errno));

	struct debug_info *info = xcalloc(1, sizeof(*info));
	struct failure failure;

	info->file = file;
	info->fd = fd;
	if (attempt(list_units, info, &failure))
		return info;
	debug_info_close(info);
	die("%s", failure.message);
}

void debug_info_close(struct debug_info *info)
{
	if (!info)
		return;
	ARRAY_EACH(unit, info->units) {
		line_table_release(&unit->lines);
		ARRAY_RELEASE(unit->scopes);
		ARRAY_RELEASE(unit->scope_claims);
		ARRAY_RELEASE(unit->parts);
	}
	ARRAY_RELEASE(info->units);
	ARRAY_RELEASE(info->unit_claims);
	dwarf_end(info->dwarf);
	close(info->fd);
	free(info);
}
