#include "binary/elf_file.h"

#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

static bool image_holds(const struct elf_file *file, uint64_t file_off, uint64_t size)
{
	size_t total = span_length(file->image);

	return file_off <= total && size <= total - file_off;
}

static noreturn void die_damaged(const struct elf_file *file)
{
	int error = elf_errno();

	die("%s: damaged ELF file: %s", printable(file->path),
	    error ? elf_errmsg(error) : "it is cut short");
}

static void find_build_id(struct elf_file *file, Elf_Data *notes)
{
	GElf_Nhdr note;
	size_t next = 0, name, body;

	while (notes && !file->id.size && (next = gelf_getnote(notes, next, &note, &name, &body))) {
		const char *bytes = notes->d_buf;

		if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == sizeof(ELF_NOTE_GNU) &&
		    !memcmp(bytes + name, ELF_NOTE_GNU, sizeof(ELF_NOTE_GNU)))
			file->id = build_id_from_bytes(bytes + body, note.n_descsz);
	}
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
		if (header.p_type == PT_LOAD)
			*ARRAY_PUSH(file->segments) = (struct elf_segment){
				.file_off = header.p_offset,
				.file_size = header.p_filesz,
				.vaddr = header.p_vaddr,
				.memory_size = header.p_memsz,
				.align = header.p_align,
				.executable = header.p_flags & PF_X,
			};
		/* A file without section headers still has its notes. */
		if (header.p_type == PT_NOTE && !file->id.size &&
		    image_holds(file, header.p_offset, header.p_filesz))
			find_build_id(file,
				      elf_getdata_rawchunk(
					      file->elf, (int64_t)header.p_offset, header.p_filesz,
					      header.p_align == 8 ? ELF_T_NHDR8 : ELF_T_NHDR));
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
				 image_holds(file, header.sh_offset, header.sh_size);

		*ARRAY_PUSH(file->sections) = (struct elf_section){
			.name = name ? name : "",
			.type = header.sh_type,
			.link = header.sh_link,
			.info = header.sh_info,
			.flags = header.sh_flags,
			.vaddr = header.sh_addr,
			.file_off = header.sh_offset,
			.size = header.sh_size,
			.bytes = has_bytes ? (const uint8_t *)file->image.at + header.sh_offset
					   : NULL,
		};
		if (header.sh_type == SHT_NOTE && span_starts(span_of(name ? name : ""), ".note"))
			find_build_id(file, elf_getdata(section, NULL));
	}
}

static void read_headers(struct elf_file *file)
{
	GElf_Ehdr header;
	size_t size;

	if (!file->elf || elf_kind(file->elf) != ELF_K_ELF)
		die("%s is not an ELF file", printable(file->path));
	file->image.at = elf_rawfile(file->elf, &size);
	if (!file->image.at || !gelf_getehdr(file->elf, &header))
		die_damaged(file);
	file->image.end = file->image.at + size;
	if (header.e_ident[EI_DATA] != ELFDATA2LSB)
		die("%s is big-endian; only little-endian binaries are supported",
		    printable(file->path));
	if (!image_holds(file, header.e_shoff, (uint64_t)header.e_shnum * header.e_shentsize))
		die("%s: damaged ELF file: it is cut short", printable(file->path));
	file->type = header.e_type;
	file->machine = header.e_machine;
	read_sections(file);
	read_segments(file);
}

static void start_libelf(void)
{
	elf_version(EV_CURRENT);
}

static void elf_file_init(struct elf_file *file, const char *path)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, start_libelf);
	*file = (struct elf_file){.path = xstrdup(path)};
}

void elf_file_open(struct elf_file *file, const char *path)
{
	struct stat status;

	elf_file_init(file, path);
	/* O_NONBLOCK, because opening a FIFO would otherwise wait for a writer. */
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

	if (fd < 0)
		die("cannot open %s: %s", printable(path), strerror(errno));
	if (!fstat(fd, &status) && S_ISREG(status.st_mode))
		file->elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
	if (file->elf)
		elf_cntl(file->elf, ELF_C_FDREAD);
	close(fd);
	read_headers(file);
}

void elf_file_open_memory(struct elf_file *file, const char *name, char *image, size_t size)
{
	elf_file_init(file, name);
	file->elf = elf_memory(image, size);
	read_headers(file);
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
	ARRAY_RELEASE(file->segments);
	ARRAY_RELEASE(file->sections);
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

const struct elf_section *elf_section_typed(const struct elf_file *file, uint32_t type)
{
	ARRAY_EACH(section, file->sections)
		if (section->type == type)
			return section;
	return NULL;
}

bool elf_code_vaddr(const struct elf_file *file, uint64_t file_off, uint64_t *vaddr)
{
	ARRAY_EACH(segment, file->segments) {
		if (segment->executable && file_off - segment->file_off < segment->file_size) {
			*vaddr = file_off - segment->file_off + segment->vaddr;
			return true;
		}
	}
	return false;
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
		    image_holds(file, segment->file_off, within + size))
			return (const uint8_t *)file->image.at + segment->file_off + within;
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

struct elf_table elf_table_open(const struct elf_file *file, const struct elf_section *section)
{
	if (!section || !section->bytes)
		return (struct elf_table){0};
	size_t index = (size_t)(section - file->sections.items);
	Elf_Data *data = elf_getdata(elf_getscn(file->elf, index), NULL);

	if (!data || (data->d_type != ELF_T_SYM && data->d_type != ELF_T_RELA))
		return (struct elf_table){0};
	return (struct elf_table){
		.data = data,
		.count = data->d_size / gelf_fsize(file->elf, data->d_type, 1, EV_CURRENT),
		.strings = linked_strings(file, section),
	};
}

struct elf_symbol elf_symbol_at(const struct elf_table *symbols, size_t index)
{
	GElf_Sym symbol;

	if (index >= symbols->count || !gelf_getsym(symbols->data, (int)index, &symbol))
		return (struct elf_symbol){.name = ""};
	bool named = symbol.st_name < span_length(symbols->strings);

	return (struct elf_symbol){
		.name = named ? symbols->strings.at + symbol.st_name : "",
		.vaddr = symbol.st_value,
		.size = symbol.st_size,
		.section = symbol.st_shndx,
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
		.vaddr = relocation.r_offset,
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
