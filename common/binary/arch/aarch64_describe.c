#include "binary/arch/aarch64.h"

enum {
	LAST_SCRATCH_REGISTER = 18,
	FRAME_POINTER = 29,
	STACK_POINTER = 31,
};

enum field_use {
	FIELD_DISTANCE, /* to code or data, which moves from build to build */
	FIELD_IMMEDIATE,
	FIELD_ADDEND, /* an immediate, or the low bits of an address */
	FIELD_OFFSET,
	FIELD_SCALED_OFFSET, /* an offset, or the low bits of an address */
};

/* The bits that are in neither `opcode` nor `field` nor `negation` name registers. */
static const struct form {
	uint32_t mask, value;
	uint32_t opcode, field, negation;
	uint8_t use; /* enum field_use */
} forms[] = {
	{0x1f000000, 0x10000000, 0x9f000000, 0x60ffffe0, 0, FIELD_DISTANCE},	   /* adr, adrp */
	{0x1f800000, 0x11000000, 0xffc00000, 0x003ffc00, 0, FIELD_ADDEND},	   /* add, sub */
	{0x1f800000, 0x12800000, 0xff800000, 0x007fffe0, 0, FIELD_IMMEDIATE},	   /* movz, movk */
	{0x1c000000, 0x10000000, 0xff800000, 0x007ffc00, 0, FIELD_IMMEDIATE},	   /* and, ubfm */
	{0x7c000000, 0x14000000, 0xfc000000, 0x03ffffff, 0, FIELD_DISTANCE},	   /* b, bl */
	{0xff000000, 0x54000000, 0xff00000e, 0x00ffffe0, 1, FIELD_DISTANCE},	   /* b.cond */
	{0x7e000000, 0x34000000, 0xfe000000, 0x00ffffe0, 1 << 24, FIELD_DISTANCE}, /* cbz */
	{0x7e000000, 0x36000000, 0xfef80000, 0x0007ffe0, 1 << 24, FIELD_DISTANCE}, /* tbz */
	{0x7e000000, 0x74000000, 0xffe0c000, 0x00003fe0, 0, FIELD_DISTANCE},	   /* cb<cond> */
	{0x3b000000, 0x18000000, 0xff000000, 0x00ffffe0, 0, FIELD_DISTANCE}, /* ldr of a literal */
	{0x3b000000, 0x39000000, 0xffc00000, 0x003ffc00, 0, FIELD_SCALED_OFFSET}, /* ldr, str */
	{0x3b200000, 0x38000000, 0xffe00c00, 0x001ff000, 0, FIELD_OFFSET},	  /* ldur, stur */
	{0x3a000000, 0x28000000, 0xffc00000, 0x003f8000, 0, FIELD_OFFSET},	  /* ldp, stp */
	{0x1f200000, 0x1b000000, 0xffe08000, 0, 0, FIELD_IMMEDIATE},		  /* madd */
	{0, 0, 0xffe0fc00, 0, 0, FIELD_IMMEDIATE},
};

static const struct form *form_of(uint32_t word)
{
	const struct form *form = forms;

	while ((word & form->mask) != form->value)
		form++;
	return form;
}

/* An unsigned offset counts in units of what is loaded or stored. */
static unsigned access_shift(uint32_t word)
{
	return (word & 0x04800000) == 0x04800000 ? 4 : word >> 30;
}

/* `page` is what an adrp has left in the base register, or 0. */
static void describe_field(struct operation *operation, uint32_t word, const struct form *form,
			   uint64_t page)
{
	uint32_t field = form->field ? (word & form->field) >> __builtin_ctz(form->field) : 0;
	bool has_base = form->use >= FIELD_ADDEND;

	if (form->use == FIELD_SCALED_OFFSET)
		field <<= access_shift(word);
	if (has_base && (register_n(word) == STACK_POINTER || register_n(word) == FRAME_POINTER)) {
		operation->registers |= word & form->field;
		operation->is_copy = form->use != FIELD_ADDEND;
	} else if (page && (form->use == FIELD_SCALED_OFFSET || word >> 22 == 0x244 /* add */)) {
		operation->address = page + field;
	} else if (form->use >= FIELD_OFFSET) {
		operation->offset = field;
	} else if (form->use != FIELD_DISTANCE) {
		operation->immediate = field;
	}
}

static bool writes_register_d(uint32_t word, enum flow flow)
{
	bool is_memory = (word & 0x0a000000) == 0x08000000, is_vector = word & 0x04000000;

	return flow == FLOW_PLAIN && !is_vector && (!is_memory || word & 0x00c00000);
}

/*
 * Pages are followed in address order. A saved register keeps its page when it is written, as an
 * epilogue in the middle of a function would otherwise end it for all the code below.
 */
void aarch64_describe(struct operation *operations, const struct disassembly *disassembly,
		      const struct elf_file *file)
{
	uint64_t pages[32] = {0};

	(void)file;
	ARRAY_EACH(step, disassembly->instructions) {
		uint32_t word = encoding_at(disassembly->bytes + step->offset);
		const struct form *form = form_of(word);
		struct operation *operation = operations++;

		*operation = (struct operation){
			.address = flow_is_direct(step->flow) ? 0 : step->target,
			.opcode = word & form->opcode,
			.registers = word & ~(form->opcode | form->field | form->negation),
			.is_negated = word & form->negation,
			.is_copy = (word & 0x7fe0ffe0) == 0x2a0003e0, /* mov */
		};
		describe_field(operation, word, form, pages[register_n(word)]);
		if (is_adrp(word))
			pages[register_d(word)] =
				adrp_page(word, disassembly->function->vaddr + step->offset);
		else if (writes_register_d(word, step->flow) &&
			 (register_d(word) <= LAST_SCRATCH_REGISTER || operation->address))
			pages[register_d(word)] = 0;
	}
}
