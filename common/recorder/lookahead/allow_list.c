#include "recorder/lookahead/allow_list.h"

#include <assert.h>

#include "recorder/lookahead/sandbox.h"

#define EXTENSION(name) [ZYDIS_ISA_EXT_##name] = true
#define MNEMONIC(name) [ZYDIS_MNEMONIC_##name] = true

/* These hold only arithmetic, and a few instructions that their operands rule out. */
static const bool arithmetic_extensions[ZYDIS_ISA_EXT_MAX_VALUE + 1] = {
	EXTENSION(ADOX_ADCX), EXTENSION(AES),	     EXTENSION(AVX),	   EXTENSION(AVX2),
	EXTENSION(AVXAES),    EXTENSION(AVX512EVEX), EXTENSION(AVX512VEX), EXTENSION(AVX_VNNI),
	EXTENSION(BMI1),      EXTENSION(BMI2),	     EXTENSION(F16C),	   EXTENSION(FMA),
	EXTENSION(GFNI),      EXTENSION(LZCNT),	     EXTENSION(MMX),	   EXTENSION(MOVBE),
	EXTENSION(PCLMULQDQ), EXTENSION(SHA),	     EXTENSION(SSE),	   EXTENSION(SSE2),
	EXTENSION(SSE3),      EXTENSION(SSE4),	     EXTENSION(SSSE3),	   EXTENSION(VAES),
	EXTENSION(X87),	      EXTENSION(VPCLMULQDQ),
};

/* The base instruction set has everything in it, so there each is named. */
static const bool arithmetic_mnemonics[ZYDIS_MNEMONIC_MAX_VALUE + 1] = {
	MNEMONIC(ADC),	   MNEMONIC(ADD),	 MNEMONIC(AND),	      MNEMONIC(BSF),
	MNEMONIC(BSR),	   MNEMONIC(BSWAP),	 MNEMONIC(BT),	      MNEMONIC(BTC),
	MNEMONIC(BTR),	   MNEMONIC(BTS),	 MNEMONIC(CBW),	      MNEMONIC(CDQ),
	MNEMONIC(CDQE),	   MNEMONIC(CLC),	 MNEMONIC(CMC),	      MNEMONIC(CMP),
	MNEMONIC(CMPXCHG), MNEMONIC(CMPXCHG16B), MNEMONIC(CMPXCHG8B), MNEMONIC(CQO),
	MNEMONIC(CWD),	   MNEMONIC(CWDE),	 MNEMONIC(DEC),	      MNEMONIC(DIV),
	MNEMONIC(IDIV),	   MNEMONIC(IMUL),	 MNEMONIC(INC),	      MNEMONIC(LAHF),
	MNEMONIC(LEA),	   MNEMONIC(MOV),	 MNEMONIC(MOVSX),     MNEMONIC(MOVSXD),
	MNEMONIC(MOVZX),   MNEMONIC(MUL),	 MNEMONIC(NEG),	      MNEMONIC(NOT),
	MNEMONIC(OR),	   MNEMONIC(RCL),	 MNEMONIC(RCR),	      MNEMONIC(ROL),
	MNEMONIC(ROR),	   MNEMONIC(SAHF),	 MNEMONIC(SAR),	      MNEMONIC(SBB),
	MNEMONIC(SHL),	   MNEMONIC(SHLD),	 MNEMONIC(SHR),	      MNEMONIC(SHRD),
	MNEMONIC(STC),	   MNEMONIC(SUB),	 MNEMONIC(TEST),      MNEMONIC(XADD),
	MNEMONIC(XCHG),	   MNEMONIC(XOR),
};

static_assert(ZYDIS_REGISTER_R15 - ZYDIS_REGISTER_AX == 3 * GPR_COUNT - 1 &&
		      ZYDIS_REGISTER_R15B - ZYDIS_REGISTER_AL == 4 + GPR_COUNT - 1,
	      "no other register comes between the general ones");

int gpr_of_register(ZydisRegister name)
{
	/* Zydis lists each size in the order of enum gpr, but has ah to bh among the bytes. */
	if (name >= ZYDIS_REGISTER_AX && name <= ZYDIS_REGISTER_R15)
		return (int)(name - ZYDIS_REGISTER_AX) % GPR_COUNT;
	if (name >= ZYDIS_REGISTER_AH && name <= ZYDIS_REGISTER_R15B)
		return (int)(name - ZYDIS_REGISTER_AH);
	if (name >= ZYDIS_REGISTER_AL && name <= ZYDIS_REGISTER_BL)
		return (int)(name - ZYDIS_REGISTER_AL);
	return NO_GPR;
}

int gpr_of_operand(const ZydisDecodedOperand *operand)
{
	return operand->type == ZYDIS_OPERAND_TYPE_REGISTER ? gpr_of_register(operand->reg.value)
							    : NO_GPR;
}

static bool is_allowed_register(const ZydisDecodedOperand *operand)
{
	int gpr = gpr_of_operand(operand);

	if (gpr == RSP)
		return operand->encoding == ZYDIS_OPERAND_ENCODING_MODRM_REG ||
		       operand->encoding == ZYDIS_OPERAND_ENCODING_MODRM_RM;
	if (gpr != NO_GPR)
		return true;
	switch (ZydisRegisterGetClass(operand->reg.value)) {
	case ZYDIS_REGCLASS_X87:
	case ZYDIS_REGCLASS_MMX:
	case ZYDIS_REGCLASS_XMM:
	case ZYDIS_REGCLASS_YMM:
	case ZYDIS_REGCLASS_ZMM:
	case ZYDIS_REGCLASS_MASK:
		return true;
	default:
		break;
	}
	switch (operand->reg.value) {
	case ZYDIS_REGISTER_FLAGS:
	case ZYDIS_REGISTER_EFLAGS:
	case ZYDIS_REGISTER_RFLAGS:
	case ZYDIS_REGISTER_MXCSR:
	case ZYDIS_REGISTER_X87CONTROL:
	case ZYDIS_REGISTER_X87STATUS:
	case ZYDIS_REGISTER_X87TAG:
		return true;
	default:
		return false;
	}
}

/* With a register for the bit's number, these reach far beyond their operand. */
static bool is_bit_string_access(const struct decoded *instruction)
{
	ZydisMnemonic mnemonic = instruction->info.mnemonic;

	return (mnemonic == ZYDIS_MNEMONIC_BT || mnemonic == ZYDIS_MNEMONIC_BTC ||
		mnemonic == ZYDIS_MNEMONIC_BTR || mnemonic == ZYDIS_MNEMONIC_BTS) &&
	       instruction->operands[1].type == ZYDIS_OPERAND_TYPE_REGISTER;
}

static bool is_allowed_memory(const struct decoded *instruction, const ZydisDecodedOperand *operand)
{
	if (operand->encoding != ZYDIS_OPERAND_ENCODING_MODRM_RM)
		return false;
	if (operand->mem.type == ZYDIS_MEMOP_TYPE_AGEN)
		return instruction->info.mnemonic == ZYDIS_MNEMONIC_LEA;
	return operand->mem.type == ZYDIS_MEMOP_TYPE_MEM && operand->size > 0 &&
	       operand->size <= 8 * WIDEST_ACCESS && !is_bit_string_access(instruction);
}

static bool is_allowed_operand(const struct decoded *instruction,
			       const ZydisDecodedOperand *operand)
{
	switch (operand->type) {
	case ZYDIS_OPERAND_TYPE_REGISTER:
		return is_allowed_register(operand);
	case ZYDIS_OPERAND_TYPE_MEMORY:
		return is_allowed_memory(instruction, operand);
	case ZYDIS_OPERAND_TYPE_IMMEDIATE:
		return !operand->imm.is_relative;
	default:
		return false;
	}
}

static bool is_arithmetic(const ZydisDecodedInstruction *info)
{
	return arithmetic_mnemonics[info->mnemonic] || arithmetic_extensions[info->meta.isa_ext] ||
	       info->meta.category == ZYDIS_CATEGORY_CMOV ||
	       info->meta.category == ZYDIS_CATEGORY_SETCC;
}

bool is_allowed_natively(const struct decoded *instruction)
{
	if (!is_arithmetic(&instruction->info))
		return false;
	for (unsigned i = 0; i < instruction->info.operand_count; i++)
		if (!is_allowed_operand(instruction, &instruction->operands[i]))
			return false;
	return true;
}
