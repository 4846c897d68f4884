/*
 * Where a binary's instructions start, as in llvm-profgen's ProfiledBinary::disassemble(): each
 * section but .plt is decoded from each symbol to the next. Only what is asked about is decoded,
 * and any thread may ask.
 */
#pragma once

#include "binary/arch/instruction.h"
#include "binary/symbols.h"

struct instruction_map;

/* The file's machine must be known. */
struct instruction_map *instruction_map_open(const struct elf_file *file,
					     const struct symbols *symbols);
void instruction_map_close(struct instruction_map *map);

/* False for the linker's stubs, and for what is no code. */
bool instruction_map_covers(const struct instruction_map *map, uint64_t vaddr);
/* 0 and FLOW_INVALID, unless an instruction starts there. */
unsigned instruction_map_length(struct instruction_map *map, uint64_t vaddr);
enum flow instruction_map_flow(struct instruction_map *map, uint64_t vaddr);
/* Appends the addresses from `first` to `last` at which instructions start. */
void instruction_map_list(struct instruction_map *map, uint64_t first, uint64_t last,
			  address_list *starts);
/* The start of the instruction before an address, or 0. */
uint64_t instruction_map_before(struct instruction_map *map, uint64_t vaddr);
/* Whether both are instructions, and `first` reaches `last` past no flow in `barriers`. */
bool instruction_map_reaches(struct instruction_map *map, uint64_t first, uint64_t last,
			     unsigned barriers);
