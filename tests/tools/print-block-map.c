/* print-block-map FILE: a line for each block, with its id, address, size and flags. */
#include <inttypes.h>
#include <stdio.h>

#include "layout/block_map.h"

int main(int argc, char **argv)
{
	static struct elf_file file;
	static struct block_map map;

	if (argc != 2)
		die_usage("give one file");
	elf_file_open(&file, argv[1]);
	block_map_read(&map, &file);
	ARRAY_EACH(block, map.blocks)
		printf("%" PRIu32 " %" PRIu64 " %" PRIu32 " %u\n", block->id, block->vaddr,
		       block->size, block->flags);
	return 0;
}
