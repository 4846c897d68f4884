/*
 * A program or a library, and all that can be learnt of its code. Each part is worked out when it
 * is first asked for, which must be on one thread; after that, any thread may ask.
 */
#pragma once

#include "binary/blocks.h"
#include "binary/dwarf/debug_info.h"
#include "binary/instruction_map.h"
#include "binary/locate.h"

/* It starts zeroed, with `file` then opened. It may not move once a part has been asked for. */
struct binary {
	struct elf_file file;
	struct file_search search; /* for what its DWARF goes on in */
	bool names_exports;	   /* without .symtab, names come from .dynsym and .gnu_debugdata */

	struct elf_file mini_debug_info;
	struct symbols symbols, exports;
	struct functions functions;
	struct xrefs xrefs;
	struct instruction_map *instructions;
	struct debug_info *dwarf;
	bool has_symbols_read;
	struct aside *study; /* that is finding the xrefs */
};

struct binary_paths {
	const char *path, *debug_path; /* without the second, a debug file is searched for */
};

/* Dies if the file has no code. Release the binary even then. */
void binary_open(struct binary *binary, struct binary_paths paths,
		 const struct file_search *search);
/* The same for the file at a recorded path, as locate_binary() finds it. */
void binary_locate(struct binary *binary, const char *path, const struct build_id *id,
		   const struct file_search *search);
void binary_release(struct binary *binary);

const struct symbols *binary_symbols(struct binary *binary); /* those of .symtab */
const struct functions *binary_functions(struct binary *binary);
/* These two die if the machine is unknown. The second decodes all the code. */
struct instruction_map *binary_instructions(struct binary *binary);
const struct xrefs *binary_xrefs(struct binary *binary);
/* Starts on them in the background. Asking for them, the functions or the symbols waits for it. */
void binary_foresee_xrefs(struct binary *binary);
/* Dies if there is none. */
struct debug_info *binary_dwarf(struct binary *binary);

/* Whether BOLT made it. */
bool binary_is_rewritten(const struct binary *binary);
/* The note of BOLT's address translation, or NULL. */
const struct elf_section *binary_bat_note(const struct binary *binary);
/* Of a rewritten binary: whether `vaddr` is in the dead copy of a function that has moved. */
bool binary_code_is_abandoned(struct binary *binary, uint64_t vaddr);
