#include "binary/dwarf/sections.h"

#include <zlib.h>
#include <zstd.h>

#include "base/cursor.h"
#include "binary/relocatable.h"

enum {
	COMPRESSED_WITH_ZSTD = 2, /* ELFCOMPRESS_ZSTD, which older headers lack */
	RATIO_LIMIT = 1 << 15,	  /* neither method can do better */
};

const char *const dwarf_section_names[DWARF_SECTIONS] = {
	[SECTION_INFO] = ".debug_info",		[SECTION_ABBREV] = ".debug_abbrev",
	[SECTION_STR] = ".debug_str",		[SECTION_STR_OFFSETS] = ".debug_str_offsets",
	[SECTION_LINE_STR] = ".debug_line_str", [SECTION_ADDR] = ".debug_addr",
	[SECTION_RANGES] = ".debug_ranges",	[SECTION_RNGLISTS] = ".debug_rnglists",
	[SECTION_LINE] = ".debug_line",
};

/* Old linkers call a compressed section .zdebug_NAME. */
static bool is_named(const struct elf_section *section, const char *name, const char *suffix)
{
	struct span rest = span_of(section->name);

	return section->type != SHT_NOBITS && (span_take(&rest, ".z") || span_take(&rest, ".")) &&
	       span_take(&rest, name + 1) && span_is(rest, suffix);
}

bool has_debug_info_section(const struct elf_file *file)
{
	ARRAY_EACH(section, file->sections)
		if (is_named(section, ".debug_info", ""))
			return true;
	return false;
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

/* Strings are handed out as they lie, so the last one must end. */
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
		bytes[i] = read_named(sections, file, dwarf_section_names[i], suffix);
	bytes[SECTION_STR] = whole_strings(bytes[SECTION_STR]);
	bytes[SECTION_LINE_STR] = whole_strings(bytes[SECTION_LINE_STR]);
}

void dwarf_sections_release(struct dwarf_sections *sections)
{
	ARRAY_EACH(copy, sections->copies)
		free(*copy);
	ARRAY_RELEASE(sections->copies);
}
