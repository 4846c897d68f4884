/*
 * The switch that GCC and clang both write, with entries of 1, 2 or 4 bytes:
 *
 *	cmp wI, #LAST; b.hi DEFAULT
 *	adrp xT, TABLE; add xT, xT, :lo12:TABLE		(often hoisted out of a loop)
 *	ldrb wE, [xT, xI]
 *	adr xB, BASE
 *	add xJ, xB, wE, sxtb #2				(clang: add xJ, xB, xE, lsl #2)
 *	br xJ
 */
#include "binary/arch/aarch64.h"

enum {
	NEARBY = 16, /* instructions */
	LOOK_BACK_LIMIT = 1 << 14,
};

struct code {
	const struct disassembly *disassembly;
	const struct operation *operations;
};

static uint32_t encoding_of(const struct code *code, size_t index)
{
	return encoding_at(code->disassembly->bytes +
			   code->disassembly->instructions.items[index].offset);
}

/* The nearest instruction before `index` that has these bits, or 0. */
static uint32_t word_before(const struct code *code, size_t index, uint32_t mask, uint32_t value)
{
	for (size_t back = 1; back <= MIN(index, NEARBY); back++)
		if ((encoding_of(code, index - back) & mask) == value)
			return encoding_of(code, index - back);
	return 0;
}

/* The address that an adr, or the add after an adrp, has put in a register. */
static uint64_t address_in(const struct code *code, size_t index, unsigned wanted)
{
	for (size_t back = 1; back <= MIN(index, LOOK_BACK_LIMIT); back++) {
		uint32_t word = encoding_of(code, index - back);

		if ((word & 0x1c000000) == 0x10000000 && register_d(word) == wanted &&
		    code->operations[index - back].address)
			return code->operations[index - back].address;
	}
	return 0;
}

void aarch64_find_cases(address_list *cases, const struct disassembly *disassembly,
			const struct operation *operations, size_t jump,
			const struct elf_file *file)
{
	struct code code = {disassembly, operations};
	uint32_t add = word_before(&code, jump, 0xffc0001f,
				   0x8b000000 | register_n(encoding_of(&code, jump)));
	uint32_t load = word_before(&code, jump, 0x3f200c1f, 0x38200800 | register_m(add));
	uint32_t compare = word_before(&code, jump, 0x7fc0001f, 0x7100001f);

	if (!add || !load || !compare)
		return;
	bool is_extended = add & 1 << 21;
	bool is_signed = is_extended ? add & 1 << 15 : load & 1 << 23;
	unsigned shift = add >> 10 & (is_extended ? 7 : 63), size = 1U << (load >> 30);
	uint64_t count = (compare >> 10 & 0xfff) + 1;
	uint64_t base = address_in(&code, jump, register_n(add));
	const uint8_t *table =
		elf_bytes_at(file, address_in(&code, jump, register_n(load)), count * size);

	if (!base || !table)
		return;
	for (struct cursor in = cursor_of(table, count * size); count--;) {
		uint64_t entry =
			is_signed ? (uint64_t)cursor_signed(&in, size) : cursor_unsigned(&in, size);

		*ARRAY_PUSH(*cases) = base + (entry << shift);
	}
}
