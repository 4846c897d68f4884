#include "binary/arch/x86.h"

enum {
	INT3 = 0xcc
};

static size_t plt_slot_size(const struct elf_section *section)
{
	static const uint8_t endbr64[] = {0xf3, 0x0f, 0x1e, 0xfa};

	if (!strncmp(section->name, ".plt.", 5))
		return section->size >= 4 && !memcmp(section->bytes, endbr64, 4) ? 16 : 8;
	return 16;
}

static void find_plt_slots(plt_slot_list *slots, const struct elf_section *section)
{
	size_t size = plt_slot_size(section);

	for (uint64_t start = 0; start + size <= section->size; start += size) {
		struct instruction step = {0};

		for (uint64_t at = start; at < start + size && step.flow != FLOW_INDIRECT_JUMP;
		     at += step.length)
			step = x86_decode(section->bytes + at, section->size - at,
					  section->vaddr + at);
		if (step.flow == FLOW_INDIRECT_JUMP && step.target)
			*ARRAY_PUSH(*slots) = (struct plt_slot){.vaddr = section->vaddr + start,
								.word = step.target};
	}
}

/* Filler is zeros, nops, int3, and jumps within it, as in BOLT's hasValidCodePadding(). */
static bool padding_holds_code(const struct disassembly *disassembly)
{
	const struct function *function = disassembly->function;

	for (uint32_t offset = function->size; offset < function->extent;) {
		if (disassembly->bytes[offset] == 0 || disassembly->bytes[offset] == INT3) {
			offset++;
			continue;
		}

		uint64_t vaddr = function->vaddr + offset, left = function->extent - offset;
		struct instruction step = x86_decode(disassembly->bytes + offset, left, vaddr);

		if (step.flow != FLOW_NOP &&
		    (step.flow != FLOW_JUMP || step.target - vaddr - 1 >= left))
			return true;
		offset += step.length;
	}
	return false;
}

const struct arch arch_x86_64 = {
	.machine = EM_X86_64,
	.alignment = 1,
	.decode = x86_decode,
	.describe = x86_describe,
	.plt_sections = {".plt", ".iplt", ".plt.got", ".plt.sec"},
	.find_plt_slots = find_plt_slots,
	.relative_type = R_X86_64_RELATIVE,
	.irelative_type = R_X86_64_IRELATIVE,
	.address_types = {R_X86_64_64, R_X86_64_32, R_X86_64_32S},
	.decode_stretch = x86_decode_stretch,
	.jump_source = x86_jump_source,
	.is_tail_call = x86_is_tail_call,
	.padding_holds_code = padding_holds_code,
};
