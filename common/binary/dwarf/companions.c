#include "binary/dwarf/companions.h"

#include <limits.h>
#include <stdio.h>
#include <unistd.h>

void companion_release(struct companion *companion)
{
	dwarf_file_release(&companion->dwarf);
	dwarf_sections_release(&companion->sections);
	elf_file_release(&companion->file);
	*companion = (struct companion){0};
}

/* A search, with what it must free if it dies. */
struct quest {
	struct companion *companion;
	const struct elf_file *file; /* that asks for it */
	const char *name, *kind, *cure;
	path_list paths;
	bool (*is_wanted)(struct companion *companion, const void *wanted);
	const void *wanted;
};

/* Opens the first of the paths that holds the wanted file. */
static void pursue(void *context)
{
	const struct quest *quest = context;
	const char *stale = NULL;

	ARRAY_EACH(path, quest->paths) {
		if (access(*path, F_OK))
			continue;
		elf_file_open(&quest->companion->file, *path);
		if (quest->is_wanted(quest->companion, quest->wanted))
			return;
		companion_release(quest->companion);
		stale = stale ? stale : *path;
	}
	die("%s: its %s '%s' is %s; %s", printable(quest->file->path), quest->kind,
	    printable(stale ? stale : quest->name),
	    stale ? "stale: it is of another build" : "missing", quest->cure);
}

static void release_quest(void *context)
{
	path_list_release(&((struct quest *)context)->paths);
}

struct link {
	const char *path; /* NULL if there is no link */
	struct build_id id;
	bool is_supplement;
};

/*
 * .gnu_debugaltlink is a path and a build id. DWARF 5's .debug_sup is a version (2 bytes), whether
 * this file is the supplement (1), a path, and an id with its length.
 */
static struct link link_of(const struct elf_file *file)
{
	const struct elf_section *gnu = elf_section_named(file, ".gnu_debugaltlink");
	const struct elf_section *section = gnu ? gnu : elf_section_named(file, ".debug_sup");
	struct link link = {0};

	if (!section || !section->bytes)
		return link;

	struct cursor in = cursor_of(section->bytes, section->size);

	link.is_supplement = !gnu && cursor_unsigned(&in, 3) >> 16;
	link.path = cursor_string(&in);

	struct cursor id = cursor_take(&in, gnu ? cursor_left(&in) : cursor_uleb128(&in));

	if (in.failed)
		die("%s: its section %s is damaged: it is cut short", printable(file->path),
		    section->name);
	link.id = build_id_from_bytes((const uint8_t *)id.rest.at, cursor_left(&id));
	return link;
}

static bool has_id(struct companion *supplement, const void *wanted)
{
	const struct build_id *id = wanted;
	struct link own = link_of(&supplement->file);

	return !id->size ||
	       build_id_matches(id, own.is_supplement ? &own.id : &supplement->file.id);
}

void supplement_open(struct companion *supplement, const struct elf_file *file,
		     const struct file_search *search)
{
	struct link link = link_of(file);
	struct quest quest = {
		.companion = supplement,
		.file = file,
		.name = link.path,
		.kind = "dwz file",
		.cure = "install the debug package that has it, or name its folder with --buildid-dir",
		.is_wanted = has_id,
		.wanted = &link.id};

	if (!link.path || link.is_supplement)
		return;
	paths_add_named(&quest.paths, link.path, NULL, file, search);
	paths_add_debug(&quest.paths, link.path, &link.id, search);
	with_clean_up(pursue, release_quest, &quest);
	dwarf_sections_read(&supplement->sections, &supplement->file, "");
	dwarf_file_init(&supplement->dwarf, &supplement->file, supplement->sections.bytes);
}

/* The sections that the index of a package divides, by their numbers in its versions 2 and 5. */
static int section_of_column(uint64_t column, unsigned version)
{
	switch (column) {
	case DW_SECT_INFO:
		return SECTION_INFO;
	case DW_SECT_ABBREV:
		return SECTION_ABBREV;
	case DW_SECT_STR_OFFSETS:
		return SECTION_STR_OFFSETS;
	case DW_SECT_RNGLISTS:
		return version == 5 ? SECTION_RNGLISTS : DWARF_SECTIONS;
	default:
		return DWARF_SECTIONS;
	}
}

static uint64_t table_item(struct cursor table, uint64_t index, unsigned size)
{
	cursor_take(&table, index * size);
	return cursor_unsigned(&table, size);
}

/* From 1, or 0 if it has none. The two halves of an id give the first slot and the stride. */
static uint64_t row_of(struct cursor ids, struct cursor rows, uint64_t slots, uint64_t id)
{
	for (uint64_t tried = 0, slot = id; tried < slots; tried++, slot += id >> 32 | 1) {
		uint64_t row = table_item(rows, slot & (slots - 1), 4);

		if (!row || table_item(ids, slot & (slots - 1), 8) == id)
			return row;
	}
	return 0;
}

/*
 * Narrows the package's sections to one unit's parts. Its index has, in words of 4 bytes: the
 * version; the numbers of columns, rows and slots; each slot's id (8 bytes) and then each one's
 * row; what section each column is for; the rows of offsets; and the rows of sizes.
 */
static bool package_find(const struct package *package, uint64_t id,
			 struct span bytes[DWARF_SECTIONS])
{
	struct cursor in = {.rest = package->index};
	unsigned version = (uint16_t)cursor_unsigned(&in, 4);
	uint64_t columns = cursor_unsigned(&in, 4), rows = cursor_unsigned(&in, 4),
		 slots = cursor_unsigned(&in, 4);
	struct cursor ids = cursor_take(&in, 8 * slots), slot_rows = cursor_take(&in, 4 * slots),
		      heads = cursor_take(&in, 4 * columns),
		      offsets = cursor_take(&in, 4 * columns * rows),
		      sizes = cursor_take(&in, 4 * columns * rows);
	uint64_t row = in.failed ? 0 : row_of(ids, slot_rows, slots, id);
	bool is_damaged = in.failed || row > rows;

	memcpy(bytes, package->whole.sections.bytes, sizeof(package->whole.sections.bytes));
	for (uint64_t column = 0; row && column < columns && !is_damaged; column++) {
		int section = section_of_column(table_item(heads, column, 4), version);
		uint64_t cell = (row - 1) * columns + column;

		if (section == DWARF_SECTIONS)
			continue;

		struct cursor whole = cursor_from(bytes[section], table_item(offsets, cell, 4));

		bytes[section] = cursor_take(&whole, table_item(sizes, cell, 4)).rest;
		is_damaged = whole.failed;
	}
	if (is_damaged)
		die("%s: its section .debug_cu_index is missing or damaged",
		    printable(package->whole.file.path));
	return row;
}

void package_seek(struct package *package)
{
	const struct elf_file *owners[] = {package->binary, package->debug_file};
	struct companion *whole = &package->whole;

	if (package->was_sought)
		return;
	package->was_sought = true;
	if (package->search->package)
		elf_file_open(&whole->file, package->search->package);
	for (size_t i = 0; i < COUNT_OF(owners) && !whole->file.elf; i++) {
		char path[PATH_MAX];

		snprintf(path, sizeof(path), "%s.dwp", owners[i]->path);
		if (!access(path, F_OK))
			elf_file_open(&whole->file, path);
	}
	if (!whole->file.elf)
		return;
	dwarf_sections_read(&whole->sections, &whole->file, ".dwo");
	package->index = dwarf_sections_read_one(&whole->sections, &whole->file, ".debug_cu_index");
}

/* The split unit counts from its own part of the binary's addresses and ranges. */
static void open_split(struct companion *split, const struct elf_file *source,
		       struct span bytes[DWARF_SECTIONS], const struct skeleton *skeleton)
{
	bytes[SECTION_ADDR] = skeleton->addresses;
	bytes[SECTION_RANGES] = skeleton->ranges;
	dwarf_file_init(&split->dwarf, source, bytes);
	ARRAY_EACH(unit, split->dwarf.units)
		unit->base_vaddr = skeleton->base_vaddr;
}

static const struct dwarf_unit *find_unit(const struct companion *split, uint64_t id)
{
	ARRAY_EACH(unit, split->dwarf.units)
		if (unit->type != DW_UT_split_type && unit->id == id)
			return unit;
	return NULL;
}

static bool has_unit(struct companion *split, const void *wanted)
{
	const struct skeleton *skeleton = wanted;

	dwarf_sections_read(&split->sections, &split->file, ".dwo");
	open_split(split, &split->file, split->sections.bytes, skeleton);
	return find_unit(split, skeleton->id);
}

const struct dwarf_unit *split_unit_open(struct companion *split, const struct skeleton *skeleton,
					 const struct package *package)
{
	struct span bytes[DWARF_SECTIONS];
	struct quest quest = {.companion = split,
			      .file = package->debug_file,
			      .name = skeleton->name ? skeleton->name : "",
			      .kind = "split DWARF file",
			      .cure = "keep the .dwo files, or name a package of them with --dwp",
			      .is_wanted = has_unit,
			      .wanted = skeleton};

	if (package->whole.file.elf && package_find(package, skeleton->id, bytes)) {
		open_split(split, &package->whole.file, bytes, skeleton);

		const struct dwarf_unit *unit = find_unit(split, skeleton->id);

		if (!unit)
			die("%s: the unit of '%s' is damaged", printable(package->whole.file.path),
			    printable(quest.name));
		return unit;
	}
	if (package->whole.file.elf)
		quest.cure = "nor is it in the .dwp package, which may be of another build";
	if (*quest.name)
		paths_add_named(&quest.paths, quest.name, skeleton->build_folder, quest.file,
				package->search);
	with_clean_up(pursue, release_quest, &quest);
	return find_unit(split, skeleton->id);
}
