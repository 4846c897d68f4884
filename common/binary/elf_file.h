/* An ELF file's headers, sections, symbols and relocations. This module owns libelf. */
#pragma once

#include <elf.h>
#include <sys/stat.h>

#include "base/buffer.h"
#include "base/build_id.h"

/* The <elf.h> of musl lacks one of these, and that of glibc before 2.36 the other. */
#ifndef SHT_RELR
#define SHT_RELR 19
#endif
#ifndef R_AARCH64_IRELATIVE
#define R_AARCH64_IRELATIVE 1032
#endif

/* A symbol's section, if it is SHN_ABS. That number is an index in a file with enough sections. */
#define ELF_SECTION_ABSOLUTE UINT32_MAX

struct Elf;

/* A PT_LOAD. */
struct elf_segment {
	uint64_t file_off, file_size, vaddr, memory_size, align;
	bool executable;
};

struct elf_section {
	const char *name;
	uint32_t type, link, info;
	uint32_t relocations; /* in a relocatable file, the index of its SHT_RELA, or 0 */
	uint64_t flags, vaddr, file_off, size, align;
	const uint8_t *bytes; /* `size` of them as the file holds them; NULL if it holds none */
};

/* BOLT's --use-old-text lays one section over another. */
struct loaded_section {
	uint64_t vaddr, reach; /* the highest end of this one and those before it */
	size_t index;
};

struct elf_symbol {
	const char *name;
	uint64_t vaddr, size;
	uint32_t section; /* an index, SHN_UNDEF or ELF_SECTION_ABSOLUTE */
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
	void *large_indexes; /* of the symbols' sections, where 16 bits are too few */
	size_t count;
	struct span strings;
	const struct elf_file *relocatable; /* the file, if its addresses count from sections */
	uint64_t origin;		    /* of the section that such relocations are for */
};

struct elf_file {
	char *path;
	struct Elf *elf;
	struct span image;    /* the whole file, mapped */
	struct span loadable; /* what the segments lie in: `image`, or else `linked` */
	char *linked;	      /* a relocatable file as it is loaded */
	char *own_image;      /* `image`, if that is in no file */
	bool is_mapped;
	struct stat status;
	uint16_t type, machine;
	bool is_dynamic; /* it has a PT_DYNAMIC */
	struct build_id id;
	ARRAY(struct elf_segment) segments;
	ARRAY(struct elf_section) sections;  /* by section index */
	ARRAY(struct loaded_section) loaded; /* in address order */
	struct elf_file *debug;		     /* the separate file of symbols and DWARF, or NULL */
};

/* These die naming the file and the cause. After a caught failure, release the file as usual. */
void elf_file_open(struct elf_file *file, const char *path);
/* Takes over `bytes`. The `name` stands for a path. */
void elf_file_open_bytes(struct elf_file *file, const char *name, struct buffer *bytes);
/* Sets `debug`; dies if the two files have different build ids. */
void elf_file_attach_debug(struct elf_file *file, const char *path);
/* Gives back the memory under some of its bytes, if they can be read from the file again. */
void elf_file_evict(const struct elf_file *file, struct span bytes);
void elf_file_release(struct elf_file *file);
/*
 * After libelf or libdw has failed: dies as the machine's failure if it was one. Their error
 * numbers are private, so this goes by errno, which must have been cleared before.
 */
void elf_file_blame_machine(const struct elf_file *file);
/* Dies if it has been written over since it was opened, which changes `image` too. */
void elf_file_require_unchanged(const struct elf_file *file);

/* The file that has the symbols, relocations and DWARF. Code is always in `file` itself. */
static inline const struct elf_file *elf_file_unstripped(const struct elf_file *file)
{
	return file->debug ? file->debug : file;
}

static inline bool elf_is_kernel(const struct elf_file *file)
{
	ARRAY_EACH(segment, file->segments)
		if (segment->executable)
			return segment->vaddr >> 63;
	return false;
}

/* Whether its samples are the kernel's: it is the kernel, or a module. */
static inline bool elf_runs_in_kernel(const struct elf_file *file)
{
	return elf_is_kernel(file) || file->type == ET_REL;
}

/* The first section of that name or type, or NULL. */
const struct elf_section *elf_section_named(const struct elf_file *file, const char *name);
const struct elf_section *elf_section_typed(const struct elf_file *file, uint32_t type);
/* From the file itself if that holds its bytes, and else from the debug file. */
const struct elf_section *elf_section_of_either(const struct elf_file *file, const char *name);

static inline bool elf_has_symbols(const struct elf_file *file)
{
	return elf_section_typed(elf_file_unstripped(file), SHT_SYMTAB);
}

/* The first section that is loaded at `vaddr`, or NULL. */
const struct elf_section *elf_section_holding(const struct elf_file *file, uint64_t vaddr);

/* Between the file offsets and link-time addresses of code. False outside executable segments. */
bool elf_code_offset(const struct elf_file *file, uint64_t vaddr, uint64_t *file_off);
static inline bool elf_code_vaddr(const struct elf_file *file, uint64_t file_off, uint64_t *vaddr)
{
	ARRAY_EACH(segment, file->segments) {
		if (segment->executable && file_off - segment->file_off < segment->file_size) {
			*vaddr = file_off - segment->file_off + segment->vaddr;
			return true;
		}
	}
	return false;
}

/* The `size` bytes that are loaded at `vaddr`, or NULL if the file does not hold them all. */
const uint8_t *elf_bytes_at(const struct elf_file *file, uint64_t vaddr, uint64_t size);

/* `section` is SHT_SYMTAB, SHT_DYNSYM or SHT_RELA. NULL or a damaged one gives an empty table. */
struct elf_table elf_table_open(const struct elf_file *file, const struct elf_section *section);
struct elf_symbol elf_symbol_at(const struct elf_table *symbols, size_t index);
struct elf_relocation elf_relocation_at(const struct elf_table *relocations, size_t index);
/* A linear search of the unstripped file's .symtab. */
bool elf_symbol_vaddr(const struct elf_file *file, const char *name, uint64_t *vaddr);
