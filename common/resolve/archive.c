#include "resolve/archive.h"

#include "base/io/mapped_file.h"

enum {
	MEMBER_ALIGNMENT = 4096 /* or it could not have been mapped */
};

static bool is_named_like_one(const char *path)
{
	static const char *const suffixes[] = {".apk", ".aab", ".apex", ".jar", ".zip"};

	for (size_t i = 0; i < COUNT_OF(suffixes); i++)
		if (span_ends(span_of(path), suffixes[i]))
			return true;
	return false;
}

/* Only the code is compared, since what is shipped is usually stripped. */
static bool starts_with_copy(struct span bytes, const struct elf_file *file)
{
	size_t size = span_length(bytes);

	if (!span_starts(bytes, ELFMAG))
		return false;
	ARRAY_EACH(segment, file->segments) {
		/* Stripping changes the ELF header, which may lie in the first segment. */
		uint64_t skipped =
			segment->file_off ? 0 : MIN(sizeof(Elf64_Ehdr), segment->file_size);
		const uint8_t *code = elf_bytes_at(file, segment->vaddr, segment->file_size);

		if (segment->executable && code &&
		    (segment->file_off + segment->file_size > size ||
		     memcmp(bytes.at + segment->file_off + skipped, code + skipped,
			    segment->file_size - skipped) != 0))
			return false;
	}
	return true;
}

static uint64_t find_member(struct span archive, const struct elf_file *file)
{
	for (size_t at = MEMBER_ALIGNMENT; at < span_length(archive); at += MEMBER_ALIGNMENT)
		if (starts_with_copy((struct span){archive.at + at, archive.end}, file))
			return at;
	return 0;
}

uint64_t archive_member_offset(const char *path, const struct elf_file *file,
			       const struct file_search *search)
{
	char *local = xasprintf("%s%s", search->symfs ? search->symfs : "", path);
	struct span mapped = *path == '/' ? mapped_file_open(local) : (struct span){0};
	bool is_here = mapped.at, is_elf = span_starts(mapped, ELFMAG);
	bool is_archive = !is_elf && (is_named_like_one(path) || span_starts(mapped, "PK\3\4"));
	uint64_t offset = is_elf ? 0 : find_member(mapped, file);

	free(local);
	mapped_file_close(mapped);
	if (is_archive && !is_here)
		die("the samples are at offsets in the archive %s, which is needed to find %s in it; put a copy at that path under --symfs",
		    printable(path), printable(file->path));
	if (is_archive && !offset)
		die("the archive %s does not hold the code of %s", printable(path),
		    printable(file->path));
	return offset;
}
