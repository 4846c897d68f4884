/* The few AArch64 encodings that matter to control flow. */
#include "binary/arch/aarch64.h"

static const struct encoding {
	uint32_t mask, value;
	uint8_t flow;
	uint8_t shift, bits; /* of the field that holds the target's distance in words */
} encodings[] = {
	{0xfc000000, 0x94000000, FLOW_CALL, 0, 26},	    /* bl */
	{0xfc000000, 0x14000000, FLOW_JUMP, 0, 26},	    /* b */
	{0xff000000, 0x54000000, FLOW_CONDITIONAL, 5, 19},  /* b.cond, bc.cond */
	{0x7e000000, 0x34000000, FLOW_CONDITIONAL, 5, 19},  /* cbz, cbnz */
	{0x7e000000, 0x36000000, FLOW_CONDITIONAL, 5, 14},  /* tbz, tbnz */
	{0x7e000000, 0x74000000, FLOW_CONDITIONAL, 5, 9},   /* cb<cond> */
	{0x3b000000, 0x18000000, FLOW_PLAIN, 5, 19},	    /* ldr of a literal */
	{0xffff0000, 0xd65f0000, FLOW_RETURN, 0, 0},	    /* ret, retaa, retab */
	{0xfeff0000, 0xd61f0000, FLOW_INDIRECT_JUMP, 0, 0}, /* br, braa, ... */
	{0xfeff0000, 0xd63f0000, FLOW_INDIRECT_CALL, 0, 0}, /* blr, blraa, ... */
	{0xffffffff, 0xd503201f, FLOW_NOP, 0, 0},
	{0xffe0001f, 0xd4200000, FLOW_TRAP, 0, 0},   /* brk */
	{0xffe0001c, 0xd4000000, FLOW_SYSTEM, 0, 0}, /* svc, hvc, smc */
	{0xffff0000, 0xd69f0000, FLOW_SYSTEM, 0, 0}, /* eret */
};

static struct instruction decode(const uint8_t *bytes, size_t size, uint64_t vaddr)
{
	if (size < 4 || vaddr % 4)
		return (struct instruction){.length = 4, .flow = FLOW_INVALID};

	struct instruction instruction = {.length = 4};
	uint32_t word = encoding_at(bytes);

	if ((word & 0x9f000000) == 0x10000000) /* adr */
		instruction.target = vaddr + adr_distance(word);
	/* Only the branch group and literal loads need the search. */
	if ((word & 0x1c000000) != 0x14000000 && (word & 0x3b000000) != 0x18000000)
		return instruction;
	for (const struct encoding *is = encodings; is < encodings + COUNT_OF(encodings); is++) {
		if ((word & is->mask) != is->value)
			continue;
		instruction.flow = is->flow;
		if (is->bits)
			instruction.target =
				vaddr + 4 * (uint64_t)sign_extend(word >> is->shift, is->bits);
		break;
	}
	return instruction;
}

/* The address that the adrp and ldr of a PLT slot load from, or 0. */
static uint64_t got_word_of(const uint8_t *slot, size_t size, uint64_t vaddr)
{
	uint64_t page = 0;

	for (size_t at = 0; at + 4 <= size; at += 4) {
		uint32_t word = encoding_at(slot + at);

		if (is_adrp(word))
			page = adrp_page(word, vaddr + at);
		else if (page && (word & 0xffc00000) == 0xf9400000) /* ldr */
			return page + UINT64_C(8) * (word >> 10 & 0xfff);
	}
	return 0;
}

/* A slot runs to its br, and takes the nops after it. */
static void find_plt_slots(plt_slot_list *slots, const struct elf_section *section)
{
	for (uint64_t start = 0, at = 0; at + 4 <= section->size; at += 4) {
		enum flow flow = decode(section->bytes + at, 4, 0).flow;
		uint64_t vaddr = section->vaddr + start;

		if (flow == FLOW_INDIRECT_JUMP)
			*ARRAY_PUSH(*slots) = (struct plt_slot){
				.vaddr = vaddr,
				.word = got_word_of(section->bytes + start, at - start, vaddr)};
		if (flow == FLOW_INDIRECT_JUMP || (flow == FLOW_NOP && at == start))
			start = at + 4;
	}
}

const struct arch arch_aarch64 = {
	.machine = EM_AARCH64,
	.alignment = 4,
	.decode = decode,
	.describe = aarch64_describe,
	.has_mapping_symbols = true,
	.plt_sections = {".plt", ".iplt"},
	.find_plt_slots = find_plt_slots,
	.relative_type = R_AARCH64_RELATIVE,
	.irelative_type = R_AARCH64_IRELATIVE,
	.address_types = {R_AARCH64_ABS64, R_AARCH64_PREL32, R_AARCH64_ADD_ABS_LO12_NC},
	.splits_addresses = true,
	.find_cases = aarch64_find_cases,
};
