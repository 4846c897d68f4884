/* inline-stacks BINARY: for each hex address on stdin, its lines, innermost first. */
#include <inttypes.h>
#include <stdio.h>

#include "binary/dwarf/debug_info.h"
#include "binary/locate.h"

static void print_stack(struct debug_info *info, uint64_t vaddr)
{
	struct source_line line = {0};
	const struct scope *scope = debug_info_scope(info, vaddr);

	if (!scope)
		return;
	debug_info_line(info, vaddr, &line);
	printf("%" PRIx64 " %s:%u.%u", vaddr, line.path ? line.path : "??", line.line,
	       line.discriminator);
	for (; scope->caller; scope = scope->caller)
		printf(" %s %u", scope->name, scope->call_line);
	printf(" %s\n", scope->name);
}

int main(int argc, char **argv)
{
	const struct file_search search = {0};
	struct elf_file file;
	char text[32];

	program_name = "inline-stacks";
	if (argc != 2)
		die_usage("name one binary");
	elf_file_open(&file, argv[1]);
	locate_debug_file(&file, &search);
	struct debug_info *info = debug_info_open(&file, &search);

	while (fgets(text, sizeof(text), stdin))
		print_stack(info, strtoull(text, NULL, 16));
	debug_info_close(info);
	elf_file_release(&file);
	return 0;
}
