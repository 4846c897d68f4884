#include "binary/debug_link.h"

#include <sys/stat.h>

#include "binary/cursor.h"

struct link {
	const struct elf_file *file;
	uint32_t checksum;
	char *path;
	struct elf_file found;
};

static uint32_t crc32_of(struct span bytes)
{
	uint32_t table[256], sum = UINT32_MAX;

	for (uint32_t byte = 0; byte < 256; byte++) {
		table[byte] = byte;
		for (int bit = 0; bit < 8; bit++)
			table[byte] = table[byte] >> 1 ^ (table[byte] & 1 ? 0xedb88320 : 0);
	}
	for (; bytes.at < bytes.end; bytes.at++)
		sum = table[(sum ^ (uint8_t)*bytes.at) & 0xff] ^ sum >> 8;
	return ~sum;
}

/* A build id spares us the checksum of what may be gigabytes. */
static void check_candidate(void *context)
{
	struct link *link = context;

	elf_file_open(&link->found, link->path);
	if (link->file->id.size ? !build_id_matches(&link->file->id, &link->found.id)
				: crc32_of(link->found.image) != link->checksum)
		die("%s: the debug file of another build", printable(link->path));
}

/* Frees `path`. */
static void try_candidate(struct elf_file *file, uint32_t checksum, const char *own_path,
			  char *path)
{
	struct link link = {file, checksum, path};
	struct failure failure;
	struct stat status;

	if (!file->debug && strcmp(path, own_path) != 0 && !stat(path, &status) &&
	    S_ISREG(status.st_mode)) {
		if (attempt(check_candidate, &link, &failure))
			elf_file_attach_debug(file, path);
		else
			warning("%s", failure.message);
		elf_file_release(&link.found);
	}
	free(path);
}

/* The section holds a file name, padding to four bytes, and the CRC-32 of that file. */
void debug_link_follow(struct elf_file *file)
{
	const struct elf_section *section = elf_section_named(file, ".gnu_debuglink");

	if (!section || !section->bytes || elf_section_named(file, ".debug_info"))
		return;

	struct cursor in = {section->bytes, section->bytes + section->size};
	const char *name = cursor_string(&in);

	cursor_take(&in, 3 - strlen(name) % 4);
	uint32_t checksum = (uint32_t)cursor_unsigned(&in, 4);
	char *real = in.failed ? NULL : realpath(file->path, NULL);

	if (!real)
		return;
	int folder = (int)(strrchr(real, '/') - real);

	try_candidate(file, checksum, real, xasprintf("%.*s/%s", folder, real, name));
	try_candidate(file, checksum, real, xasprintf("%.*s/.debug/%s", folder, real, name));
	try_candidate(file, checksum, real, xasprintf("/usr/lib/debug%.*s/%s", folder, real, name));
	free(real);
}
