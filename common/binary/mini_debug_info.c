#include "binary/mini_debug_info.h"

#include <lzma.h>

#include "base/buffer.h"

enum {
	UNPACKED_LIMIT = 256 << 20,
	UNPACK_STEP = 1 << 20,
};

struct opening {
	struct elf_file *mini;
	const struct elf_section *section;
	lzma_stream stream;
	struct buffer unpacked;
	char *name;
};

static void unpack_and_open(void *context)
{
	struct opening *opening = context;
	lzma_stream *stream = &opening->stream;
	lzma_ret status = lzma_stream_decoder(stream, UNPACKED_LIMIT, 0);

	stream->next_in = opening->section->bytes;
	stream->avail_in = opening->section->size;
	while (status == LZMA_OK && opening->unpacked.count < UNPACKED_LIMIT) {
		stream->next_out = (uint8_t *)buffer_reserve(&opening->unpacked, UNPACK_STEP);
		stream->avail_out = UNPACK_STEP;
		status = lzma_code(stream, LZMA_FINISH);
		buffer_commit(&opening->unpacked, (const char *)stream->next_out);
	}
	if (status == LZMA_MEM_ERROR)
		die_system("out of memory");
	if (status == LZMA_OK || status == LZMA_MEMLIMIT_ERROR)
		die("%s needs more than the limit of %d MiB to unpack", printable(opening->name),
		    UNPACKED_LIMIT >> 20);
	if (status != LZMA_STREAM_END)
		die("%s is not a whole xz stream", printable(opening->name));
	elf_file_open_bytes(opening->mini, opening->name, &opening->unpacked);
}

void mini_debug_info_open(struct elf_file *mini, const struct elf_file *file)
{
	struct opening opening = {.mini = mini,
				  .section = elf_section_named(file, ".gnu_debugdata"),
				  .stream = LZMA_STREAM_INIT};
	struct failure why;

	if (!opening.section || !opening.section->bytes)
		return;
	opening.name = xasprintf("the .gnu_debugdata of %s", file->path);
	if (!attempt(unpack_and_open, &opening, &why)) {
		warning("%s; going without its names", why.message);
		elf_file_release(mini);
	}
	lzma_end(&opening.stream);
	buffer_release(&opening.unpacked);
	free(opening.name);
}
