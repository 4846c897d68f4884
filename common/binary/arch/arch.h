/* The table of architectures: all that the rest of the library knows of any one machine. */
#pragma once

#include "binary/arch/operation.h"
#include "binary/disassembly.h"
#include "binary/plt.h"

/* Where an indirect jump gets its target, as far as the instructions before it tell. */
struct jump_source {
	enum jump_form {
		JUMP_UNKNOWN,
		JUMP_ABSOLUTE, /* from a table of 64-bit addresses */
		JUMP_RELATIVE, /* from a table of 32-bit distances from its start */
	} form;
	uint64_t table;
};

struct arch {
	uint16_t machine;  /* EM_ */
	uint8_t alignment; /* of instructions */
	/* `size` bytes can be read. NULL for a machine that we do not know. */
	struct instruction (*decode)(const uint8_t *bytes, size_t size, uint64_t vaddr);
	/* Fills in an operation for each instruction. */
	void (*describe)(struct operation *operations, const struct disassembly *disassembly,
			 const struct elf_file *file);
	bool has_mapping_symbols; /* $x and $d, which tell code from data */

	const char *plt_sections[4];
	void (*find_plt_slots)(plt_slot_list *slots, const struct elf_section *section);

	uint32_t relative_type, irelative_type; /* of the loader's relocations */
	uint32_t address_types[3];		/* of the linker's, those that take an address */
	bool splits_addresses; /* over two instructions, so that only relocations show them */

	/* The rest are optional. */

	/*
	 * Faster than `decode`: appends the instructions that start from `offset` up to `end`, and
	 * returns the offset after them. There is room for one at each of at most STRETCH_LIMIT
	 * bytes.
	 */
	uint32_t (*decode_stretch)(struct disassembly *disassembly, uint32_t offset, uint32_t end);
	/* Without these two, no jump tables are read. Neither looks before `first`. */
	struct jump_source (*jump_source)(const struct disassembly *disassembly,
					  const struct instruction *first,
					  const struct instruction *jump);
	bool (*is_tail_call)(const struct disassembly *disassembly, const struct instruction *first,
			     const struct instruction *jump);
	/* Without those two: appends the targets of a switch, which BOLT does not read. */
	void (*find_cases)(address_list *cases, const struct disassembly *disassembly,
			   const struct operation *operations, size_t jump,
			   const struct elf_file *file);
	/* Whether the bytes from the function's end to the next one are more than filler. */
	bool (*padding_holds_code)(const struct disassembly *disassembly);
};

extern const struct arch arch_x86_64, arch_aarch64;

/* Never NULL: any other machine gets a row that knows nothing. */
const struct arch *arch_of(const struct elf_file *file);
/* Dies unless the file's code can be decoded. */
void arch_require(const struct elf_file *file);

/* Decodes the bytes that the file loads at `vaddr`. On an unknown machine, all are invalid. */
struct instruction instruction_at(const struct elf_file *file, uint64_t vaddr);
