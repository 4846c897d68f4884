/* An ELF file's headers, sections, symbols and relocations. This module owns libelf. */
#pragma once

#include <elf.h>

#include "base/build_id.h"
#include "base/memory.h"

struct Elf;

/* A PT_LOAD. */
struct elf_segment {
	uint64_t file_off, file_size, vaddr, memory_size, align;
	bool executable;
};

struct elf_section {
	const char *name;
	uint32_t type, link, info;
	uint64_t flags, vaddr, file_off, size;
	const uint8_t *bytes; /* `size` of them as the file holds them; NULL if it holds none */
};

struct elf_symbol {
	const char *name;
	uint64_t vaddr, size;
	uint32_t section; /* an index or an SHN_ value */
	uint8_t type, binding;
};

struct elf_relocation {
	uint64_t vaddr;
	int64_t addend;
	uint32_t type, symbol;
};

/* A symbol or relocation section, ready to be indexed from any thread. */
struct elf_table {
	void *data;
	size_t count;
	struct span strings;
};

struct elf_file {
	char *path;
	struct Elf *elf;
	struct span image; /* the whole file, mapped */
	uint16_t type, machine;
	struct build_id id;
	ARRAY(struct elf_segment) segments;
	ARRAY(struct elf_section) sections; /* by section index */
	struct elf_file *debug;		    /* the separate file of symbols and DWARF, or NULL */
};

/* These die naming the file and the cause. After a caught failure, release the file as usual. */
void elf_file_open(struct elf_file *file, const char *path);
/* For fuzzers. `image` must outlive the file. */
void elf_file_open_memory(struct elf_file *file, const char *name, char *image, size_t size);
/* Sets `debug`; dies if the two files have different build ids. */
void elf_file_attach_debug(struct elf_file *file, const char *path);
void elf_file_release(struct elf_file *file);

/* The file that has the symbols, relocations and DWARF. Code is always in `file` itself. */
static inline const struct elf_file *elf_file_unstripped(const struct elf_file *file)
{
	return file->debug ? file->debug : file;
}

static inline bool elf_is_kernel(const struct elf_file *file)
{
	return file->segments.count && file->segments.items[0].vaddr >> 63;
}

/* The first section of that name or type, or NULL. */
const struct elf_section *elf_section_named(const struct elf_file *file, const char *name);
const struct elf_section *elf_section_typed(const struct elf_file *file, uint32_t type);

/* The section that is loaded at `vaddr`, or NULL. */
static inline const struct elf_section *elf_section_holding(const struct elf_file *file,
							    uint64_t vaddr)
{
	ARRAY_EACH(section, file->sections)
		if (vaddr - section->vaddr < section->size &&
		    (section->flags & (SHF_ALLOC | SHF_TLS)) == SHF_ALLOC)
			return section;
	return NULL;
}

/* Between the file offsets and link-time addresses of code. False outside executable segments. */
bool elf_code_vaddr(const struct elf_file *file, uint64_t file_off, uint64_t *vaddr);
bool elf_code_offset(const struct elf_file *file, uint64_t vaddr, uint64_t *file_off);
/* The `size` bytes that are loaded at `vaddr`, or NULL if the file does not hold them all. */
const uint8_t *elf_bytes_at(const struct elf_file *file, uint64_t vaddr, uint64_t size);

/* `section` is SHT_SYMTAB, SHT_DYNSYM or SHT_RELA. NULL or a damaged one gives an empty table. */
struct elf_table elf_table_open(const struct elf_file *file, const struct elf_section *section);
struct elf_symbol elf_symbol_at(const struct elf_table *symbols, size_t index);
struct elf_relocation elf_relocation_at(const struct elf_table *relocations, size_t index);
/* A linear search of the unstripped file's .symtab. */
bool elf_symbol_vaddr(const struct elf_file *file, const char *name, uint64_t *vaddr);
