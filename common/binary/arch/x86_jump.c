/*
 * The two forms of switch that BOLT's X86MCPlusBuilder::analyzeIndirectBranch() knows:
 *
 *	jmp *TABLE(,%i,8), or a load like it into the jump's register
 *	lea TABLE(%rip),%b; movslq (%b,%i,4),%r; add %b,%r; jmp *%r
 */
#include "binary/arch/x86.h"

#include <Zydis/Zydis.h>

enum {
	LOOK_BACK_LIMIT = 1 << 14 /* instructions, so that no function takes quadratic time */
};

/* Steps backwards through a disassembly, decoding each instruction in full. */
struct rewind {
	const struct disassembly *disassembly;
	const struct instruction *first, *at;
	ZydisDecodedInstruction decoded;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

static bool decode_in_full(struct rewind *rewind)
{
	ZydisDecoder decoder;

	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	return ZYAN_SUCCESS(
		ZydisDecoderDecodeFull(&decoder, rewind->disassembly->bytes + rewind->at->offset,
				       rewind->at->length, &rewind->decoded, rewind->operands));
}

/* Moves to the last earlier instruction that sets either register, or part of one. */
static bool rewind_to_writer(struct rewind *rewind, ZydisRegister one, ZydisRegister other)
{
	while (rewind->at > rewind->first) {
		rewind->at--;
		if (rewind->at->flow != FLOW_PLAIN || !decode_in_full(rewind))
			continue;
		for (unsigned i = 0; i < rewind->decoded.operand_count; i++) {
			const ZydisDecodedOperand *operand = &rewind->operands[i];

			if (operand->type != ZYDIS_OPERAND_TYPE_REGISTER ||
			    !(operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE))
				continue;
			ZydisRegister whole = ZydisRegisterGetLargestEnclosing(
				ZYDIS_MACHINE_MODE_LONG_64, operand->reg.value);

			if (whole == one || whole == other)
				return true;
		}
	}
	return false;
}

static bool is(const struct rewind *rewind, ZydisMnemonic mnemonic, ZydisOperandType source)
{
	return rewind->decoded.mnemonic == mnemonic && rewind->decoded.operand_width == 64 &&
	       rewind->operands[1].type == source;
}

/* The rewind stands at the add. */
static struct jump_source relative_source(struct rewind *rewind)
{
	ZydisRegister sum = rewind->operands[0].reg.value, addend = rewind->operands[1].reg.value;
	const ZydisDecodedOperandMem *memory = &rewind->operands[1].mem;

	if (sum == addend || !rewind_to_writer(rewind, sum, addend) ||
	    !is(rewind, ZYDIS_MNEMONIC_MOVSXD, ZYDIS_OPERAND_TYPE_MEMORY))
		return (struct jump_source){.form = JUMP_UNKNOWN};
	ZydisRegister base = rewind->operands[0].reg.value == sum ? addend : sum;

	if (memory->base != base || memory->scale != 4 || memory->disp.value ||
	    !rewind_to_writer(rewind, base, base) ||
	    !is(rewind, ZYDIS_MNEMONIC_LEA, ZYDIS_OPERAND_TYPE_MEMORY) || !rewind->at->target)
		return (struct jump_source){.form = JUMP_UNKNOWN};
	return (struct jump_source){JUMP_RELATIVE, rewind->at->target};
}

static struct jump_source loaded_source(const ZydisDecodedOperandMem *memory)
{
	if (memory->base != ZYDIS_REGISTER_NONE || memory->scale != sizeof(uint64_t))
		return (struct jump_source){.form = JUMP_UNKNOWN};
	return (struct jump_source){JUMP_ABSOLUTE, (uint64_t)memory->disp.value};
}

struct jump_source x86_jump_source(const struct disassembly *disassembly,
				   const struct instruction *first, const struct instruction *jump)
{
	struct rewind rewind = {.disassembly = disassembly,
				.first = jump - MIN(jump - first, LOOK_BACK_LIMIT),
				.at = jump};
	const ZydisDecodedOperand *operands = rewind.operands;

	if (!decode_in_full(&rewind))
		return (struct jump_source){.form = JUMP_UNKNOWN};
	if (operands[0].type == ZYDIS_OPERAND_TYPE_MEMORY)
		return loaded_source(&operands[0].mem);
	if (!rewind_to_writer(&rewind, operands[0].reg.value, operands[0].reg.value))
		return (struct jump_source){.form = JUMP_UNKNOWN};
	if (is(&rewind, ZYDIS_MNEMONIC_MOV, ZYDIS_OPERAND_TYPE_MEMORY))
		return loaded_source(&operands[1].mem);
	if (is(&rewind, ZYDIS_MNEMONIC_ADD, ZYDIS_OPERAND_TYPE_REGISTER))
		return relative_source(&rewind);
	return (struct jump_source){.form = JUMP_UNKNOWN};
}

/* It is one if something before it pops the stack. */
bool x86_is_tail_call(const struct disassembly *disassembly, const struct instruction *first,
		      const struct instruction *jump)
{
	for (struct rewind rewind = {.disassembly = disassembly, .first = first, .at = first};
	     rewind.at < jump; rewind.at++)
		if (decode_in_full(&rewind) && (rewind.decoded.mnemonic == ZYDIS_MNEMONIC_POP ||
						rewind.decoded.mnemonic == ZYDIS_MNEMONIC_LEAVE))
			return true;
	return false;
}
