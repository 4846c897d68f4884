#include "binary/elf_file.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/io/descriptor.h"
#include "base/io/destination.h"
#include "base/io/file_status.h"
#include "base/io/temporary.h"
#include "base/search.h"
#include "base/sort.h"
#include "binary/relocatable.h"

static bool holds(struct span image, uint64_t file_off, uint64_t size)
{
	size_t total = span_length(image);

	return file_off <= total && size <= total - file_off;
}

void elf_file_blame_machine(const struct elf_file *file)
{
	if (errno == ENOMEM || errno == EIO || errno == EMFILE || errno == ENFILE)
		die_errno("cannot read %s", printable(file->path));
}

static noreturn void die_damaged(const struct elf_file *file)
{
	int error = elf_errno();

	elf_file_blame_machine(file);
	die("%s: damaged ELF file: %s", printable(file->path),
	    error ? elf_errmsg(error) : "it is cut short");
}

static void read_segments(struct elf_file *file)
{
	size_t count;

	if (elf_getphdrnum(file->elf, &count))
		die_damaged(file);
	for (size_t i = 0; i < count; i++) {
		GElf_Phdr header;

		if (!gelf_getphdr(file->elf, (int)i, &header))
			die_damaged(file);
		file->is_dynamic |= header.p_type == PT_DYNAMIC;
		if (header.p_type == PT_LOAD)
			*ARRAY_PUSH(file->segments) = (struct elf_segment){
				.file_off = header.p_offset,
				.file_size = header.p_filesz,
				.vaddr = header.p_vaddr,
				.memory_size = header.p_memsz,
				.align = header.p_align,
				.executable = header.p_flags & PF_X,
			};
	}
}

static void read_sections(struct elf_file *file)
{
	size_t count, names;

	if (elf_getshdrnum(file->elf, &count) || elf_getshdrstrndx(file->elf, &names))
		die_damaged(file);
	for (size_t i = 0; i < count; i++) {
		Elf_Scn *section = elf_getscn(file->elf, i);
		GElf_Shdr header;

		if (!gelf_getshdr(section, &header))
			die_damaged(file);
		const char *name = elf_strptr(file->elf, names, header.sh_name);
		bool has_bytes = header.sh_type != SHT_NOBITS && header.sh_type != SHT_NULL &&
				 holds(file->image, header.sh_offset, header.sh_size);

		*ARRAY_PUSH(file->sections) = (struct elf_section){
			.name = name ? name : "",
			.type = header.sh_type,
			.link = header.sh_link,
			.info = header.sh_info,
			.flags = header.sh_flags,
			.vaddr = header.sh_addr,
			.file_off = header.sh_offset,
			.size = header.sh_size,
			.align = header.sh_addralign,
			.bytes = has_bytes ? (const uint8_t *)file->image.at + header.sh_offset
					   : NULL,
		};
	}
}

static void order_sections(struct elf_file *file)
{
	uint64_t reach = 0;

	ARRAY_EACH(section, file->sections)
		if ((section->flags & (SHF_ALLOC | SHF_TLS)) == SHF_ALLOC)
			*ARRAY_PUSH(file->loaded) = (struct loaded_section){
				.vaddr = section->vaddr,
				.reach = section->vaddr + section->size,
				.index = (size_t)(section - file->sections.items)};
	ARRAY_SORT_BY(file->loaded, vaddr);
	ARRAY_EACH(section, file->loaded)
		section->reach = reach = MAX(reach, section->reach);
}

static void read_headers(struct elf_file *file)
{
	GElf_Ehdr header;
	size_t size;

	if (!file->elf || elf_kind(file->elf) != ELF_K_ELF) {
		elf_file_blame_machine(file);
		die("%s is not an ELF file", printable(file->path));
	}
	file->image.at = elf_rawfile(file->elf, &size);
	if (!file->image.at || !gelf_getehdr(file->elf, &header))
		die_damaged(file);
	file->image.end = file->image.at + size;
	if (header.e_ident[EI_DATA] != ELFDATA2LSB)
		die("%s is big-endian; only little-endian binaries are supported",
		    printable(file->path));
	if (!holds(file->image, header.e_shoff, (uint64_t)header.e_shnum * header.e_shentsize))
		die("%s: damaged ELF file: it is cut short", printable(file->path));
	file->type = header.e_type;
	file->machine = header.e_machine;
	read_sections(file);
	read_segments(file);
	file->loadable = file->image;
	if (file->type == ET_REL)
		relocatable_load(file);
	order_sections(file);

	const void *id;
	ssize_t id_size = dwelf_elf_gnu_build_id(file->elf, &id);

	if (id_size > 0)
		file->id = build_id_from_bytes(id, (size_t)id_size);
}

/* Linux sends this for a mapped page that lies past the end of its file. */
static void on_bus_error(int number)
{
	static const char message[] = ": a file changed while it was being read, and is shorter\n";

	(void)number;
	temporaries_remove();
	descriptor_write(STDERR_FILENO, program_name, strlen(program_name));
	descriptor_write(STDERR_FILENO, message, sizeof(message) - 1);
	_exit(1);
}

static void start_libelf(void)
{
	elf_version(EV_CURRENT);
	sigaction(SIGBUS, &(struct sigaction){.sa_handler = on_bus_error}, NULL);
}

static void start_file(struct elf_file *file, const char *path)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, start_libelf);
	*file = (struct elf_file){.path = xstrdup(path)};
}

void elf_file_open_bytes(struct elf_file *file, const char *name, struct buffer *bytes)
{
	start_file(file, name);
	file->own_image = bytes->items;
	errno = 0;
	file->elf = elf_memory(bytes->items, bytes->count);
	*bytes = (struct buffer){0};
	read_headers(file);
}

/* Once libelf is told not to read, it can give the bytes only if it has mapped them. */
static void map_or_read(struct elf_file *file, int fd)
{
	file->elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
	file->is_mapped =
		file->elf && !elf_cntl(file->elf, ELF_C_FDDONE) && elf_rawfile(file->elf, NULL);
	if (file->is_mapped)
		return;
	elf_end(file->elf);
	file->elf = elf_begin(fd, ELF_C_READ, NULL);
	if (file->elf)
		elf_cntl(file->elf, ELF_C_FDREAD);
}

void elf_file_evict(const struct elf_file *file, struct span bytes)
{
	size_t offset = (uintptr_t)bytes.at - (uintptr_t)file->image.at,
	       before = offset % (size_t)sysconf(_SC_PAGESIZE);

	if (file->is_mapped && holds(file->image, offset, span_length(bytes)))
		madvise((char *)bytes.at - before, before + span_length(bytes), MADV_DONTNEED);
}

void elf_file_open(struct elf_file *file, const char *path)
{
	start_file(file, path);
	/* O_NONBLOCK, because opening a FIFO would otherwise wait for a writer. */
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

	if (fd < 0 || fstat(fd, &file->status))
		die_errno("cannot open %s", printable(path));
	if (destination_is_claimed(&file->status))
		destination_refuse(printable(path));
	errno = 0;
	if (S_ISREG(file->status.st_mode))
		map_or_read(file, fd);
	int libelf_errno = errno;

	close(fd);
	errno = libelf_errno;
	read_headers(file);
}

/* A new file at its path does no harm: we still hold the old one. */
void elf_file_require_unchanged(const struct elf_file *file)
{
	for (struct stat now; file; file = file->debug)
		if (!stat(file->path, &now) && file_is_same(&now, &file->status) &&
		    !file_is_unchanged(&now, &file->status))
			die("%s changed while it was being read", printable(file->path));
}

void elf_file_attach_debug(struct elf_file *file, const char *path)
{
	file->debug = xcalloc(1, sizeof(*file->debug));
	elf_file_open(file->debug, path);
	if (file->id.size && file->debug->id.size && !build_id_matches(&file->id, &file->debug->id))
		die("%s has build id %s, so it does not belong to %s, which has %s",
		    printable(path), build_id_format(&file->debug->id).text, printable(file->path),
		    build_id_format(&file->id).text);
}

static void release_one(struct elf_file *file)
{
	elf_end(file->elf);
	free(file->path);
	free(file->linked);
	free(file->own_image);
	ARRAY_RELEASE(file->segments);
	ARRAY_RELEASE(file->sections);
	ARRAY_RELEASE(file->loaded);
}

void elf_file_release(struct elf_file *file)
{
	if (file->debug)
		release_one(file->debug);
	free(file->debug);
	release_one(file);
	*file = (struct elf_file){0};
}

const struct elf_section *elf_section_named(const struct elf_file *file, const char *name)
{
	ARRAY_EACH(section, file->sections)
		if (!strcmp(section->name, name))
			return section;
	return NULL;
}

const struct elf_section *elf_section_of_either(const struct elf_file *file, const char *name)
{
	const struct elf_section *own = elf_section_named(file, name);
	const struct elf_section *other = elf_section_named(elf_file_unstripped(file), name);

	return own && (own->bytes || !other) ? own : other;
}

const struct elf_section *elf_section_typed(const struct elf_file *file, uint32_t type)
{
	ARRAY_EACH(section, file->sections)
		if (section->type == type)
			return section;
	return NULL;
}

const struct elf_section *elf_section_holding(const struct elf_file *file, uint64_t vaddr)
{
	const struct loaded_section *loaded = file->loaded.items;
	const struct elf_section *first = NULL;

	for (size_t i = ARRAY_COUNT_BELOW(file->loaded, vaddr, vaddr + 1);
	     i && loaded[i - 1].reach > vaddr; i--) {
		const struct elf_section *section = &file->sections.items[loaded[i - 1].index];

		if (vaddr - section->vaddr < section->size && (!first || section < first))
			first = section;
	}
	return first;
}

bool elf_code_offset(const struct elf_file *file, uint64_t vaddr, uint64_t *file_off)
{
	ARRAY_EACH(segment, file->segments) {
		if (segment->executable && vaddr - segment->vaddr < segment->file_size) {
			*file_off = vaddr - segment->vaddr + segment->file_off;
			return true;
		}
	}
	return false;
}

const uint8_t *elf_bytes_at(const struct elf_file *file, uint64_t vaddr, uint64_t size)
{
	ARRAY_EACH(segment, file->segments) {
		uint64_t within = vaddr - segment->vaddr;

		if (within < segment->file_size && size <= segment->file_size - within &&
		    holds(file->loadable, segment->file_off, within + size))
			return (const uint8_t *)file->loadable.at + segment->file_off + within;
	}
	return NULL;
}

/* Up to the last NUL, so that every name in it ends. */
static struct span linked_strings(const struct elf_file *file, const struct elf_section *section)
{
	const struct elf_section *strings =
		section->link < file->sections.count ? &file->sections.items[section->link] : NULL;

	if (!strings || !strings->bytes || strings->type != SHT_STRTAB)
		return (struct span){0};
	const char *last = memrchr(strings->bytes, '\0', strings->size);

	return last ? (struct span){(const char *)strings->bytes, last} : (struct span){0};
}

static Elf_Data *data_of(const struct elf_file *file, const struct elf_section *section)
{
	errno = 0;

	Elf_Data *data =
		elf_getdata(elf_getscn(file->elf, (size_t)(section - file->sections.items)), NULL);

	if (!data)
		elf_file_blame_machine(file);
	return data;
}

static uint64_t section_origin(const struct elf_file *relocatable, uint32_t index)
{
	return relocatable && index < relocatable->sections.count
		       ? relocatable->sections.items[index].vaddr
		       : 0;
}

struct elf_table elf_table_open(const struct elf_file *file, const struct elf_section *section)
{
	if (!section || !section->bytes)
		return (struct elf_table){0};
	Elf_Data *data = data_of(file, section);
	const struct elf_file *relocatable = file->type == ET_REL ? file : NULL;
	const struct elf_section *indexes =
		section->type == SHT_SYMTAB ? elf_section_typed(file, SHT_SYMTAB_SHNDX) : NULL;

	if (!data || (data->d_type != ELF_T_SYM && data->d_type != ELF_T_RELA))
		return (struct elf_table){0};
	return (struct elf_table){
		.data = data,
		.large_indexes = indexes && indexes->bytes ? data_of(file, indexes) : NULL,
		.count = data->d_size / gelf_fsize(file->elf, data->d_type, 1, EV_CURRENT),
		.strings = linked_strings(file, section),
		.relocatable = relocatable,
		.origin = section_origin(relocatable, section->info),
	};
}

static uint32_t section_of(const GElf_Sym *symbol, uint32_t large_index)
{
	if (symbol->st_shndx == SHN_XINDEX)
		return large_index;
	if (symbol->st_shndx == SHN_ABS)
		return ELF_SECTION_ABSOLUTE;
	return symbol->st_shndx < SHN_LORESERVE ? symbol->st_shndx : SHN_UNDEF;
}

struct elf_symbol elf_symbol_at(const struct elf_table *symbols, size_t index)
{
	GElf_Sym symbol;
	uint32_t large_index = SHN_UNDEF;

	if (index >= symbols->count || !gelf_getsymshndx(symbols->data, symbols->large_indexes,
							 (int)index, &symbol, &large_index))
		return (struct elf_symbol){.name = ""};
	bool named = symbol.st_name < span_length(symbols->strings);
	uint32_t section = section_of(&symbol, large_index);

	return (struct elf_symbol){
		.name = named ? symbols->strings.at + symbol.st_name : "",
		.vaddr = symbol.st_value + section_origin(symbols->relocatable, section),
		.size = symbol.st_size,
		.section = section,
		.type = GELF_ST_TYPE(symbol.st_info),
		.binding = GELF_ST_BIND(symbol.st_info),
	};
}

struct elf_relocation elf_relocation_at(const struct elf_table *relocations, size_t index)
{
	GElf_Rela relocation;

	if (index >= relocations->count ||
	    !gelf_getrela(relocations->data, (int)index, &relocation))
		return (struct elf_relocation){0};
	return (struct elf_relocation){
		.vaddr = relocation.r_offset + relocations->origin,
		.addend = relocation.r_addend,
		.type = GELF_R_TYPE(relocation.r_info),
		.symbol = GELF_R_SYM(relocation.r_info),
	};
}

bool elf_symbol_vaddr(const struct elf_file *file, const char *name, uint64_t *vaddr)
{
	file = elf_file_unstripped(file);
	struct elf_table symbols = elf_table_open(file, elf_section_typed(file, SHT_SYMTAB));

	for (size_t i = 0; i < symbols.count; i++) {
		struct elf_symbol symbol = elf_symbol_at(&symbols, i);

		if (symbol.section != SHN_UNDEF && !strcmp(symbol.name, name)) {
			*vaddr = symbol.vaddr;
			return true;
		}
	}
	return false;
}
