#include "binary/arch/x86.h"

#include <Zydis/Zydis.h>

/* The fields of a ModRM byte and a SIB byte. */
enum {
	MOD_NO_DISPLACEMENT = 0,
	MOD_REGISTER = 3,
	RSP = 4, /* as `rm`, it says that a SIB byte follows */
	RBP = 5, /* with MOD_NO_DISPLACEMENT, it says that there is no base register */
};

enum operand_place {
	IN_REGISTERS,
	ON_STACK,
	BEHIND_POINTER,
	AT_ADDRESS,
};

/* An opcode is a mnemonic and these. */
enum {
	WITH_MEMORY = 1 << 12,
	WITH_STORE = 1 << 13,
	WITH_IMMEDIATE = 1 << 14,
	CONDITION = 1 << 15,
	WIDTH_SHIFT = 16,
};

/* Whether it is one of r8 to r15. The vector prefixes hold the bit inverted. */
static bool has_extended_base(const ZydisDecodedInstruction *decoded)
{
	if (decoded->encoding == ZYDIS_INSTRUCTION_ENCODING_VEX)
		return !decoded->raw.vex.B;
	if (decoded->encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX)
		return !decoded->raw.evex.B;
	return decoded->raw.rex.B;
}

static enum operand_place place_of(const ZydisDecodedInstruction *decoded, bool has_frame_pointer)
{
	const ZydisDecodedInstructionRaw *raw = &decoded->raw;

	if (!raw->modrm.offset || raw->modrm.mod == MOD_REGISTER)
		return IN_REGISTERS;
	unsigned base = raw->modrm.rm == RSP ? raw->sib.base : raw->modrm.rm;

	if (base == RBP && raw->modrm.mod == MOD_NO_DISPLACEMENT)
		return AT_ADDRESS;
	if (!has_extended_base(decoded) && (base == RSP || (base == RBP && has_frame_pointer)))
		return ON_STACK;
	return BEHIND_POINTER;
}

/* Only code that is linked at a fixed place holds addresses as plain numbers. */
static bool is_address(const struct elf_file *file, int64_t number)
{
	return file->type == ET_EXEC && (number < -UINT16_MAX || number > UINT16_MAX) &&
	       elf_section_holding(file, (uint64_t)number);
}

static uint32_t registers_of(const ZydisDecodedInstruction *decoded)
{
	const ZydisDecodedInstructionRaw *raw = &decoded->raw;
	uint32_t low = raw->modrm.offset ? raw->modrm.reg << 3 | raw->modrm.rm : decoded->opcode;

	return low << 16 | raw->sib.scale << 14 | raw->sib.index << 11 | raw->sib.base << 8 |
	       raw->rex.R << 2 | raw->rex.X << 1 | raw->rex.B;
}

static void describe_operands(struct operation *operation, const ZydisDecodedInstruction *decoded,
			      enum operand_place place, const struct elf_file *file)
{
	int64_t displacement = decoded->raw.disp.value, immediate = decoded->raw.imm[0].value.s;
	bool moves_stack = place == IN_REGISTERS && decoded->raw.modrm.rm == RSP &&
			   !has_extended_base(decoded) && decoded->operand_width == 64;

	operation->registers = registers_of(decoded);
	if (place == ON_STACK)
		operation->registers += (uint32_t)displacement << 24 | (uint32_t)displacement >> 8;
	else if (!operation->address && is_address(file, displacement))
		operation->address = (uint64_t)displacement;
	else if (place == BEHIND_POINTER)
		operation->offset = (uint32_t)displacement;
	if (moves_stack)
		operation->registers += (uint32_t)immediate;
	else if (is_address(file, immediate))
		operation->address = (uint64_t)immediate;
	else
		operation->immediate = (uint32_t)immediate ^ (uint32_t)(immediate / UINT32_MAX);
}

static void describe_plain(struct operation *operation, const ZydisDecodedInstruction *decoded,
			   enum operand_place place)
{
	bool has_immediate = decoded->raw.imm[0].size;
	/* In the first opcode map, bit 1 says that the register is the destination. */
	bool stores = decoded->opcode_map == ZYDIS_OPCODE_MAP_DEFAULT && !(decoded->opcode & 2);

	operation->opcode = decoded->mnemonic | (uint32_t)decoded->operand_width << WIDTH_SHIFT;
	if (has_immediate)
		operation->opcode |= WITH_IMMEDIATE;
	if (place != IN_REGISTERS)
		operation->opcode |= WITH_MEMORY | (stores && !has_immediate ? WITH_STORE : 0);
	operation->is_copy = decoded->mnemonic == ZYDIS_MNEMONIC_MOV && !has_immediate &&
			     (place == IN_REGISTERS || place == ON_STACK);
}

/* push %rbp; mov %rsp,%rbp */
static bool sets_frame_pointer(const struct disassembly *disassembly)
{
	static const uint8_t move[] = {0x48, 0x89, 0xe5};

	for (size_t i = 0; i < MIN(disassembly->instructions.count, 8); i++) {
		const struct instruction *step = &disassembly->instructions.items[i];

		if (step->length == sizeof(move) &&
		    !memcmp(disassembly->bytes + step->offset, move, sizeof(move)))
			return true;
	}
	return false;
}

void x86_describe(struct operation *operations, const struct disassembly *disassembly,
		  const struct elf_file *file)
{
	bool has_frame_pointer = sets_frame_pointer(disassembly);
	ZydisDecodedInstruction decoded;
	ZydisDecoder decoder;

	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	ZydisDecoderEnableMode(&decoder, ZYDIS_DECODER_MODE_MINIMAL, true);
	ARRAY_EACH(step, disassembly->instructions) {
		struct operation *operation = operations++;

		*operation = (struct operation){0};
		if (step->flow == FLOW_NOP ||
		    !ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoder, NULL,
								disassembly->bytes + step->offset,
								step->length, &decoded)))
			continue;
		if (step->flow == FLOW_CONDITIONAL) {
			operation->opcode = CONDITION | (decoded.opcode & 0xe);
			operation->is_negated = decoded.opcode & 1;
		} else if (flow_is_direct(step->flow)) {
			operation->opcode = decoded.mnemonic;
		} else {
			enum operand_place place = place_of(&decoded, has_frame_pointer);

			operation->address = step->target;
			describe_plain(operation, &decoded, place);
			describe_operands(operation, &decoded, place, file);
		}
	}
}
