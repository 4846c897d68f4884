#include "binary/dwarf/sections.h"

#include <stdio.h>
#include <zlib.h>
#include <zstd.h>

#include "base/cursor.h"
#include "binary/relocatable.h"

enum {
	COMPRESSED_WITH_ZSTD = 2, /* ELFCOMPRESS_ZSTD, which older headers lack */
	RATIO_LIMIT = 1 << 15,	  /* neither method can do better */
	NAME_ROOM = 24,
};

static const char *const section_names[DWARF_SECTIONS] = {
	[SECTION_INFO] = "info",
	[SECTION_TYPES] = "types",
	[SECTION_ABBREV] = "abbrev",
	[SECTION_STR] = "str",
	[SECTION_STR_OFFSETS] = "str_offsets",
	[SECTION_LINE_STR] = "line_str",
	[SECTION_ADDR] = "addr",
	[SECTION_RANGES] = "ranges",
	[SECTION_RNGLISTS] = "rnglists",
	[SECTION_LINE] = "line",
};

static bool is_named(const struct elf_section *section, const char *name, const char *suffix)
{
	struct span rest = span_of(section->name);

	return section->type != SHT_NOBITS &&
	       (span_take(&rest, ".debug_") || span_take(&rest, ".zdebug_")) &&
	       span_take(&rest, name) && span_is(rest, suffix);
}

const struct elf_section *dwarf_section_named(const struct elf_file *file, const char *name)
{
	ARRAY_EACH(section, file->sections)
		if (is_named(section, name, ""))
			return section;
	return NULL;
}

static noreturn void die_damaged(const struct elf_file *file, const struct elf_section *section,
				 const char *cause)
{
	die("%s: its section %s is damaged: %s", printable(file->path), printable(section->name),
	    cause);
}

struct packing {
	uint64_t method, size; /* 0 if it is not compressed; and the size once inflated */
	struct span bytes;
};

static struct packing packing_of(const struct elf_file *file, const struct elf_section *section)
{
	if (!section->bytes)
		die_damaged(file, section, "it lies past the end of the file");

	struct cursor in = cursor_of(section->bytes, section->size);
	struct packing packing = {.size = section->size};
	unsigned word = file->image.at[EI_CLASS] == ELFCLASS32 ? 4 : 8;

	if (section->flags & SHF_COMPRESSED) {
		packing.method = (uint32_t)cursor_unsigned(&in, word);
		packing.size = cursor_unsigned(&in, word);
		cursor_take(&in, word); /* the alignment */
		if (packing.method != ELFCOMPRESS_ZLIB && packing.method != COMPRESSED_WITH_ZSTD)
			die_damaged(file, section, "it is compressed with neither zlib nor zstd");
	} else if (section->name[1] == 'z' && span_take(&in.rest, "ZLIB")) {
		packing.method = ELFCOMPRESS_ZLIB;
		packing.size = __builtin_bswap64(cursor_unsigned(&in, 8));
	}
	if (in.failed || packing.size / RATIO_LIMIT > cursor_left(&in))
		die_damaged(file, section, "its size cannot be right");
	packing.bytes = in.rest;
	return packing;
}

static bool unpack(uint8_t *to, const struct packing *packing)
{
	size_t packed_size = span_length(packing->bytes);
	uLongf size = packing->size;

	if (packing->method == COMPRESSED_WITH_ZSTD)
		return ZSTD_decompress(to, size, packing->bytes.at, packed_size) == size;
	if (!packing->method)
		return memcpy(to, packing->bytes.at, size);

	int status = uncompress(to, &size, (const Bytef *)packing->bytes.at, packed_size);

	if (status == Z_MEM_ERROR)
		die_system("out of memory");
	return status == Z_OK && size == packing->size;
}

static struct span plain_bytes(struct dwarf_sections *sections, const struct elf_file *file,
			       const struct elf_section *section)
{
	struct packing packing = packing_of(file, section);

	if (!packing.method && !section->relocations)
		return packing.bytes;

	uint8_t *copy = *ARRAY_PUSH(sections->copies) = xmalloc(packing.size + 1);

	if (!unpack(copy, &packing))
		die_damaged(file, section, "it does not decompress");
	relocatable_patch(file, section, copy, packing.size);
	return (struct span){(const char *)copy, (const char *)copy + packing.size};
}

/* An object file gives each type unit a section of the same name, before that of its code. */
static struct span read_named(struct dwarf_sections *sections, const struct elf_file *file,
			      const char *name, const char *suffix)
{
	const struct elf_section *found = NULL;

	ARRAY_EACH(section, file->sections)
		if (is_named(section, name, suffix) && (!found || !(section->flags & SHF_GROUP)))
			found = section;
	return found ? plain_bytes(sections, file, found) : span_of("");
}

struct span dwarf_sections_read_one(struct dwarf_sections *sections, const struct elf_file *file,
				    const char *name)
{
	return read_named(sections, file, name, "");
}

/* libdw hands strings out as they lie, so the last one must end. */
static struct span whole_strings(struct span strings)
{
	while (!span_empty(strings) && strings.end[-1])
		strings.end--;
	return strings;
}

void dwarf_sections_read(struct dwarf_sections *sections, const struct elf_file *file,
			 const char *suffix)
{
	struct span *bytes = sections->bytes;

	for (int i = 0; i < DWARF_SECTIONS; i++)
		bytes[i] = read_named(sections, file, section_names[i], suffix);
	bytes[SECTION_STR] = whole_strings(bytes[SECTION_STR]);
	bytes[SECTION_LINE_STR] = whole_strings(bytes[SECTION_LINE_STR]);
}

void dwarf_sections_release(struct dwarf_sections *sections)
{
	ARRAY_EACH(copy, sections->copies)
		free(*copy);
	ARRAY_RELEASE(sections->copies);
}

/* An ELF file with one byte in each section. Section 0 is null, and the last has the names. */
struct outline {
	Elf64_Ehdr header;
	Elf64_Shdr sections[DWARF_SECTIONS + 2];
	char names[DWARF_SECTIONS + 1][NAME_ROOM];
};

static struct outline *outline_make(void)
{
	struct outline *outline = xcalloc(1, sizeof(*outline));

	outline->header = (Elf64_Ehdr){.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64,
						   ELFDATA2LSB, EV_CURRENT},
				       .e_type = ET_DYN,
				       .e_version = EV_CURRENT,
				       .e_shoff = offsetof(struct outline, sections),
				       .e_ehsize = sizeof(Elf64_Ehdr),
				       .e_shentsize = sizeof(Elf64_Shdr),
				       .e_shnum = DWARF_SECTIONS + 2,
				       .e_shstrndx = DWARF_SECTIONS + 1};
	for (unsigned i = 1; i <= DWARF_SECTIONS; i++) {
		snprintf(outline->names[i], NAME_ROOM, ".debug_%s", section_names[i - 1]);
		outline->sections[i] = (Elf64_Shdr){.sh_name = i * NAME_ROOM,
						    .sh_type = SHT_PROGBITS,
						    .sh_offset = offsetof(struct outline, names),
						    .sh_size = 1};
	}
	outline->sections[DWARF_SECTIONS + 1] =
		(Elf64_Shdr){.sh_type = SHT_STRTAB,
			     .sh_offset = offsetof(struct outline, names),
			     .sh_size = sizeof(outline->names)};
	return outline;
}

/* Older versions of libdw ask for a section's data, and newer ones for its raw data. */
static bool fill_section(Elf_Scn *section, struct span bytes)
{
	Elf_Data *forms[2];

	forms[0] = elf_rawdata(section, NULL);
	forms[1] = elf_getdata(section, NULL);
	for (size_t i = 0; i < COUNT_OF(forms); i++) {
		if (!forms[i])
			return false;
		forms[i]->d_buf = (void *)bytes.at;
		forms[i]->d_size = span_length(bytes);
	}
	return true;
}

/* libdw wants entries or lines, which a dwz file may lack. An empty .debug_line keeps its byte. */
bool dwarf_handle_open(struct dwarf_handle *handle, const struct span bytes[DWARF_SECTIONS])
{
	handle->outline = outline_make();
	handle->elf = elf_memory((char *)handle->outline, sizeof(*handle->outline));
	for (size_t i = 0; i < DWARF_SECTIONS; i++)
		if ((i != SECTION_LINE || !span_empty(bytes[i])) &&
		    !fill_section(elf_getscn(handle->elf, i + 1), bytes[i]))
			return false;
	handle->dwarf = dwarf_begin_elf(handle->elf, DWARF_C_READ, NULL);
	return handle->dwarf;
}

void dwarf_handle_release(struct dwarf_handle *handle)
{
	dwarf_end(handle->dwarf);
	elf_end(handle->elf);
	free(handle->outline);
	*handle = (struct dwarf_handle){0};
}
