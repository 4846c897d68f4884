#include "binary/x86.h"

#include <Zydis/Zydis.h>
#include <stdatomic.h>

/* A shape's key: these bits, then the opcode and the ModRM byte. */
enum {
	KEY_0F = 1 << 16,
	KEY_REX_W = 1 << 17,
	KEY_66 = 1 << 18,
	KEY_F2 = 1 << 19,
	KEY_F3 = 1 << 20,
	KEYS = 1 << 21,
	KEY_SEGMENT = KEYS, /* changes nothing, so it is masked off */
	PREFIX_LIMIT = 7,
	LOCK = 0xf0,
};

/* Where an instruction holds the distance to its target. */
enum operand {
	OPERAND_NONE,
	OPERAND_REL8,
	OPERAND_REL32,
	OPERAND_RIP,
};

/* A shape is its length from the opcode on, flow << 4, operand << 8, and these. 0 is not known. */
enum {
	SHAPE_IRREGULAR = 1 << 10, /* later bytes matter */
	SHAPE_SIB = 1 << 11,	   /* four bytes longer if the SIB byte names no base */
};

static _Atomic uint16_t shapes[KEYS];

static const uint32_t prefix_keys[256] = {
	[0x66] = KEY_66,      [0xf2] = KEY_F2,	    [0xf3] = KEY_F3,	  [0x2e] = KEY_SEGMENT,
	[0x3e] = KEY_SEGMENT, [0x64] = KEY_SEGMENT, [0x65] = KEY_SEGMENT,
};

static bool ask_zydis(const uint8_t *bytes, size_t size, ZydisDecodedInstruction *decoded)
{
	ZydisDecoder decoder;

	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	return ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoder, NULL, bytes, size, decoded));
}

static enum flow flow_of(const ZydisDecodedInstruction *decoded)
{
	bool direct = decoded->raw.imm[0].is_relative;

	switch (decoded->mnemonic) {
	case ZYDIS_MNEMONIC_NOP:
		return FLOW_NOP;
	case ZYDIS_MNEMONIC_CALL:
		return direct ? FLOW_CALL : FLOW_INDIRECT_CALL;
	case ZYDIS_MNEMONIC_JMP:
		return direct ? FLOW_JUMP : FLOW_INDIRECT_JUMP;
	case ZYDIS_MNEMONIC_RET:
	case ZYDIS_MNEMONIC_IRET:
	case ZYDIS_MNEMONIC_IRETD:
	case ZYDIS_MNEMONIC_IRETQ:
		return FLOW_RETURN;
	case ZYDIS_MNEMONIC_LOOP:
	case ZYDIS_MNEMONIC_LOOPE:
	case ZYDIS_MNEMONIC_LOOPNE:
	case ZYDIS_MNEMONIC_JECXZ:
	case ZYDIS_MNEMONIC_JRCXZ:
		return FLOW_LOOP;
	case ZYDIS_MNEMONIC_UD2:
	case ZYDIS_MNEMONIC_HLT:
		return FLOW_TRAP;
	case ZYDIS_MNEMONIC_INT:
	case ZYDIS_MNEMONIC_SYSCALL:
	case ZYDIS_MNEMONIC_SYSENTER:
	case ZYDIS_MNEMONIC_SYSEXIT:
	case ZYDIS_MNEMONIC_SYSRET:
		return FLOW_SYSTEM;
	default:
		return direct ? FLOW_CONDITIONAL : FLOW_PLAIN;
	}
}

static bool has_memory_form(const ZydisDecodedInstruction *decoded, unsigned rm)
{
	return decoded->attributes & ZYDIS_ATTRIB_HAS_MODRM && decoded->raw.modrm.mod == 0 &&
	       decoded->raw.modrm.rm == rm;
}

static bool is_rip_relative(const ZydisDecodedInstruction *decoded)
{
	return has_memory_form(decoded, 5) && decoded->raw.disp.size;
}

static struct instruction decode_slowly(const uint8_t *bytes, size_t size, uint64_t vaddr)
{
	ZydisDecodedInstruction decoded;

	if (size && bytes[0] == LOCK)
		return (struct instruction){.length = 1};
	if (!size || !ask_zydis(bytes, size, &decoded))
		return (struct instruction){.length = 1, .flow = FLOW_INVALID};
	struct instruction instruction = {.length = decoded.length, .flow = flow_of(&decoded)};

	if (flow_is_direct(instruction.flow))
		instruction.target = vaddr + decoded.length + decoded.raw.imm[0].value.u;
	else if (is_rip_relative(&decoded))
		instruction.target = vaddr + decoded.length + (uint64_t)decoded.raw.disp.value;
	return instruction;
}

/* Spells the key out as an instruction, so that the answer does not depend on who asks first. */
static unsigned learn_shape(uint32_t key)
{
	static const struct {
		uint32_t key;
		uint8_t byte;
	} leads[] = {
		{KEY_66, 0x66}, {KEY_F2, 0xf2}, {KEY_F3, 0xf3}, {KEY_REX_W, 0x48}, {KEY_0F, 0x0f}};
	uint8_t bytes[X86_LOOKAHEAD] = {0};
	unsigned at = 0, prefixes;
	ZydisDecodedInstruction decoded;

	for (size_t i = 0; i < COUNT_OF(leads); i++)
		if (key & leads[i].key)
			bytes[at++] = leads[i].byte;
	prefixes = at - !!(key & KEY_0F);
	bytes[at] = (uint8_t)(key >> 8);
	bytes[at + 1] = (uint8_t)key;
	if ((key & KEY_F2 && key & KEY_F3) || !ask_zydis(bytes, sizeof(bytes), &decoded) ||
	    decoded.encoding != ZYDIS_INSTRUCTION_ENCODING_LEGACY ||
	    decoded.opcode_map != (key & KEY_0F ? ZYDIS_OPCODE_MAP_0F : ZYDIS_OPCODE_MAP_DEFAULT) ||
	    decoded.raw.prefix_count != prefixes)
		return SHAPE_IRREGULAR;
	unsigned shape = (decoded.length - at) | flow_of(&decoded) << 4;

	if (decoded.raw.imm[0].is_relative) {
		if (decoded.raw.imm[0].offset != at + 1 || decoded.raw.imm[0].size == 16)
			return SHAPE_IRREGULAR;
		return shape | (decoded.raw.imm[0].size == 8 ? OPERAND_REL8 : OPERAND_REL32) << 8;
	}
	if (is_rip_relative(&decoded))
		return shape | OPERAND_RIP << 8;
	return has_memory_form(&decoded, 4) && decoded.attributes & ZYDIS_ATTRIB_HAS_SIB
		       ? shape | SHAPE_SIB
		       : shape;
}

static unsigned shape_of(uint32_t key)
{
	unsigned shape = atomic_load_explicit(&shapes[key], memory_order_relaxed);

	if (__builtin_expect(!shape, 0)) {
		shape = learn_shape(key);
		atomic_store_explicit(&shapes[key], (uint16_t)shape, memory_order_relaxed);
	}
	return shape;
}

/* `word` starts at the opcode. */
static uint64_t target_of(uint64_t word, enum operand operand, uint64_t next)
{
	static const struct {
		uint8_t up, down;
		int8_t mask;
	} fields[] = {[OPERAND_REL8] = {48, 56, -1},
		      [OPERAND_REL32] = {24, 32, -1},
		      [OPERAND_RIP] = {16, 32, -1}};
	int64_t distance = (int64_t)(word << fields[operand].up) >> fields[operand].down;

	return (next + (uint64_t)distance) & (uint64_t)fields[operand].mask;
}

/* Nothing here branches on a common form, since the processor could not guess the next one. */
static inline __attribute__((always_inline)) struct instruction decode(const uint8_t *bytes,
								       size_t size, uint64_t vaddr)
{
	unsigned lead = 0;
	uint32_t key = 0;
	uint64_t word;

	if (size < X86_LOOKAHEAD)
		return decode_slowly(bytes, size, vaddr);
	while (prefix_keys[bytes[lead]] && lead < PREFIX_LIMIT)
		key |= prefix_keys[bytes[lead++]] % KEYS;
	memcpy(&word, bytes + lead, sizeof(word));
	unsigned has_rex = (word & 0xf0) == 0x40;

	key |= ((word & 0xf8) == 0x48) * KEY_REX_W;
	word >>= 8 * has_rex;
	unsigned has_0f = (uint8_t)word == 0x0f;

	word >>= 8 * has_0f;
	unsigned shape = shape_of(key | has_0f * KEY_0F | __builtin_bswap16((uint16_t)word));
	unsigned length = lead + has_rex + has_0f + (shape & 15);

	if (shape & SHAPE_IRREGULAR)
		return decode_slowly(bytes, size, vaddr);
	/* Mod 0, a SIB byte, and a 32-bit displacement in place of a base. */
	if (__builtin_expect((word & 0x07c700) == 0x050400, 0) && shape & SHAPE_SIB)
		return (struct instruction){.length = (uint8_t)(length + 4),
					    .flow = shape >> 4 & 15};
	return (struct instruction){.target = target_of(word, shape >> 8 & 3, vaddr + length),
				    .length = (uint8_t)length,
				    .flow = shape >> 4 & 15};
}

struct instruction x86_decode(const uint8_t *bytes, size_t size, uint64_t vaddr)
{
	return decode(bytes, size, vaddr);
}

struct instruction *x86_decode_many(struct instruction *out, unsigned *flows, const uint8_t *bytes,
				    size_t size, uint64_t vaddr, uint32_t offset, uint32_t end)
{
	unsigned seen = 0;

	while (offset < end) {
		struct instruction instruction =
			decode(bytes + offset, size - offset, vaddr + offset);

		instruction.offset = offset;
		offset += instruction.length;
		seen |= 1U << instruction.flow;
		*out++ = instruction;
	}
	*flows |= seen;
	return out;
}
