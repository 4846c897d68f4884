#include "recorder/code_maps.h"

#include <elf.h>
#include <limits.h>
#include <sys/mman.h>

#include "base/names.h"
#include "recorder/clock.h"
#include "recorder/tracee.h"

enum {
	/* Another file may bring the same bytes to the same place, so look now and then anyway. */
	TIME_BETWEEN_LOOKS = 200, /* as a multiple of the time for one */
	REMEMBERED_PAGE_LIMIT = 1 << 16,
	SEGMENT_LIMIT = 64,
	NOTE_BYTES_LIMIT = 4096,
};

static struct build_id find_in_notes(const char *notes, size_t size, size_t alignment)
{
	Elf64_Nhdr note;

	for (size_t at = 0; at + sizeof(note) <= size;) {
		memcpy(&note, notes + at, sizeof(note));
		size_t name = at + sizeof(note);
		size_t body = (name + note.n_namesz + alignment - 1) & -alignment;

		if (body + note.n_descsz > size)
			break;
		if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == sizeof(ELF_NOTE_GNU) &&
		    !memcmp(notes + name, ELF_NOTE_GNU, sizeof(ELF_NOTE_GNU)))
			return build_id_from_bytes(notes + body, note.n_descsz);
		at = (body + note.n_descsz + alignment - 1) & -alignment;
	}
	return (struct build_id){0};
}

/*
 * The id of the ELF file whose start is mapped at `base`. It comes from memory, since the file may
 * have been replaced, or be in another container.
 */
static struct build_id read_build_id(pid_t tid, uint64_t base)
{
	struct build_id id = {0};
	Elf64_Ehdr header;
	Elf64_Phdr segments[SEGMENT_LIMIT];
	char notes[NOTE_BYTES_LIMIT];
	uint64_t bias = base;

	if (!tracee_read(tid, base, &header, sizeof(header)) ||
	    memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_phnum > SEGMENT_LIMIT ||
	    !tracee_read(tid, base + header.e_phoff, segments, header.e_phnum * sizeof(*segments)))
		return id;
	for (size_t i = header.e_phnum; i--;)
		if (segments[i].p_type == PT_LOAD)
			bias = base - (segments[i].p_vaddr - segments[i].p_offset);
	for (const Elf64_Phdr *at = segments; at < segments + header.e_phnum && !id.size; at++) {
		size_t size = MIN(at->p_filesz, sizeof(notes));

		if (at->p_type == PT_NOTE && tracee_read(tid, bias + at->p_vaddr, notes, size))
			id = find_in_notes(notes, size, at->p_align == 8 ? 8 : 4);
	}
	return id;
}

static bool take_hex_before(struct span *line, const char *separator, uint64_t *value)
{
	return span_take_hex(line, value) && span_take(line, separator);
}

/* 55d0c0a01000-55d0c0a02000 r-xp 00001000 fe:01 4242      /opt/demo/app */
static bool parse_mapping(struct span line, struct code_mapping *mapping)
{
	uint64_t major, minor;

	if (!take_hex_before(&line, "-", &mapping->start) ||
	    !take_hex_before(&line, " ", &mapping->end))
		return false;
	struct span access = span_take_word(&line);

	span_take_blanks(&line);
	if (span_length(access) != 4 || !take_hex_before(&line, " ", &mapping->offset) ||
	    !take_hex_before(&line, ":", &major) || !take_hex_before(&line, " ", &minor) ||
	    !span_take_decimal(&line, &mapping->inode))
		return false;
	span_take_blanks(&line);
	mapping->protection = (access.at[0] == 'r' ? PROT_READ : 0) |
			      (access.at[1] == 'w' ? PROT_WRITE : 0) |
			      (access.at[2] == 'x' ? PROT_EXEC : 0);
	mapping->flags = access.at[3] == 's' ? MAP_SHARED : MAP_PRIVATE;
	mapping->device_major = (uint32_t)major;
	mapping->device_minor = (uint32_t)minor;
	mapping->path = line;
	/* The names that the kernel gives perf for these. */
	if (span_empty(line) || span_starts(line, "[anon"))
		mapping->path = span_of("//anon");
	if (span_length(line) >= PATH_MAX)
		mapping->path = span_of("//toolong");
	return true;
}

static bool is_same_file(const struct code_mapping *a, const struct code_mapping *b)
{
	return a->inode == b->inode && span_equal(a->path, b->path);
}

static void write_new_mappings(struct code_maps *maps, struct span text,
			       struct record_origin origin, struct perf_writer *writer)
{
	struct code_mapping file_start = {.path = span_of("")};
	struct map present = {0};

	while (!span_empty(text)) {
		struct span line = span_take_until(&text, '\n');
		struct code_mapping mapping = {0};

		if (!parse_mapping(line, &mapping))
			continue;
		/* With lld, several mappings have offset 0. The first is the file's base. */
		if (mapping.inode && !mapping.offset && !is_same_file(&mapping, &file_start))
			file_start = mapping;
		if (!(mapping.protection & PROT_EXEC))
			continue;
		uint64_t hash = hash_bytes(line.at, span_length(line));

		map_insert(&present, hash);
		if (map_find(&maps->written, hash))
			continue;
		if (is_same_file(&mapping, &file_start))
			mapping.build_id = read_build_id(origin.tid, file_start.start);
		else if (span_is(mapping.path, "[vdso]"))
			mapping.build_id = read_build_id(origin.tid, mapping.start);
		perf_write_mapping(writer, origin, &mapping);
	}
	map_release(&maps->written);
	maps->written = present;
}

static bool learn_pages(struct code_maps *maps, const struct memory_copy *copy)
{
	bool is_any_new = false;

	if (maps->pages.count > REMEMBERED_PAGE_LIMIT)
		map_release(&maps->pages);
	for (const struct copied_page *page = copy->pages; page < copy->pages + copy->count;
	     page++) {
		if (!page->is_code)
			continue;
		uint64_t *hash = map_insert(&maps->pages, page->address);

		is_any_new |= *hash != page->code_hash;
		*hash = page->code_hash;
	}
	return is_any_new;
}

void code_maps_update(struct code_maps *maps, const struct memory_copy *copy,
		      struct record_origin origin, struct perf_writer *writer)
{
	struct buffer text = {0};

	if (!learn_pages(maps, copy) && origin.time < maps->next_look)
		return;
	uint64_t start = clock_now();

	if (tracee_read_file(origin.tid, "maps", &text))
		write_new_mappings(maps, buffer_span(&text), origin, writer);
	buffer_release(&text);
	maps->next_look = start + MIN(TIME_BETWEEN_LOOKS * (clock_now() - start), SECOND);
}

void code_maps_release(struct code_maps *maps)
{
	map_release(&maps->pages);
	map_release(&maps->written);
	maps->next_look = 0;
}
