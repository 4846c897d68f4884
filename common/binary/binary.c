#include "binary/binary.h"

#include "base/parallel.h"
#include "binary/mini_debug_info.h"

void binary_open(struct binary *binary, struct binary_paths paths, const struct file_search *search)
{
	elf_file_open(&binary->file, paths.path);

	const struct elf_section *text = elf_section_named(&binary->file, ".text");

	if (text && text->type == SHT_NOBITS)
		die("%s is a debug file, and holds no code; give the binary that ran to -b, and this file to --debug-binary",
		    printable(paths.path));
	if (paths.debug_path)
		elf_file_attach_debug(&binary->file, paths.debug_path);
	locate_debug_file(&binary->file, search);
	binary->search = *search;
}

void binary_locate(struct binary *binary, const char *path, const struct build_id *id,
		   const struct file_search *search)
{
	locate_binary(&binary->file, path, id, search);
	locate_debug_file(&binary->file, search);
	binary->search = *search;
}

void binary_release(struct binary *binary)
{
	aside_finish(&binary->study);
	debug_info_close(binary->dwarf);
	instruction_map_close(binary->instructions);
	xrefs_release(&binary->xrefs);
	functions_release(&binary->functions);
	symbols_release(&binary->exports);
	symbols_release(&binary->symbols);
	elf_file_release(&binary->mini_debug_info);
	elf_file_release(&binary->file);
	*binary = (struct binary){0};
}

const struct symbols *binary_symbols(struct binary *binary)
{
	aside_finish(&binary->study);
	if (!binary->has_symbols_read) {
		symbols_init(&binary->symbols, elf_file_unstripped(&binary->file), NULL);
		binary->has_symbols_read = true;
	}
	return &binary->symbols;
}

const struct functions *binary_functions(struct binary *binary)
{
	aside_finish(&binary->study);
	if (binary->functions.file)
		return &binary->functions;

	bool by_exports = binary->names_exports && !elf_has_symbols(&binary->file);

	if (by_exports) {
		mini_debug_info_open(&binary->mini_debug_info, &binary->file);
		symbols_init(&binary->exports, &binary->mini_debug_info, &binary->file);
	}
	functions_init(&binary->functions, &binary->file,
		       by_exports ? &binary->exports : binary_symbols(binary));
	return &binary->functions;
}

struct instruction_map *binary_instructions(struct binary *binary)
{
	if (!binary->instructions) {
		arch_require(&binary->file);
		binary->instructions = instruction_map_open(&binary->file, binary_symbols(binary));
	}
	return binary->instructions;
}

const struct xrefs *binary_xrefs(struct binary *binary)
{
	aside_finish(&binary->study);
	if (!binary->xrefs.functions) {
		arch_require(&binary->file);
		xrefs_init(&binary->xrefs, binary_functions(binary));
	}
	return &binary->xrefs;
}

static void find_xrefs(void *binary)
{
	binary_xrefs(binary);
}

void binary_foresee_xrefs(struct binary *binary)
{
	binary->study = aside_start(find_xrefs, binary);
}

struct debug_info *binary_dwarf(struct binary *binary)
{
	if (!binary->dwarf)
		binary->dwarf = debug_info_open(&binary->file, &binary->search);
	return binary->dwarf;
}

/* strip can take the note, but not the section. Without relocations, there may be only the note. */
bool binary_is_rewritten(const struct binary *binary)
{
	return binary_bat_note(binary) || elf_section_of_either(&binary->file, ".note.bolt_info") ||
	       elf_section_named(&binary->file, ".bolt.org.text");
}

const struct elf_section *binary_bat_note(const struct binary *binary)
{
	return elf_section_of_either(&binary->file, ".note.bolt_bat");
}

/* A moved function takes its symbol along. At most a jump to it is left, named NAME.org.0. */
bool binary_code_is_abandoned(struct binary *binary, uint64_t vaddr)
{
	const struct elf_section *section = elf_section_holding(&binary->file, vaddr);

	if (!section || strcmp(section->name, ".bolt.org.text") != 0 ||
	    !elf_has_symbols(&binary->file))
		return false;

	const struct function *function = function_at(binary_functions(binary), vaddr);

	return !function || function->origin == ORIGIN_FDE ||
	       (vaddr != function->vaddr && span_ends(span_of(function->name), ".org.0"));
}
