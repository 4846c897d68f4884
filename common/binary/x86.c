#include "binary/x86.h"

#include <Zydis/Zydis.h>
#include <stdatomic.h>

/* A shape's key: these bits, then the ModRM byte and the opcode. */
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

/* A shape is its length from the opcode on, its flow << 4, and these. 0 is not yet known. */
enum {
	SHAPE_REL8 = 1 << 8,
	SHAPE_REL32 = 1 << 9,
	SHAPE_RIP = 1 << 10,
	SHAPE_SIB = 1 << 11,	   /* four bytes longer if the SIB byte names no base */
	SHAPE_IRREGULAR = 1 << 12, /* later bytes matter */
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
	bytes[at] = (uint8_t)key;
	bytes[at + 1] = (uint8_t)(key >> 8);
	if ((key & KEY_F2 && key & KEY_F3) || !ask_zydis(bytes, sizeof(bytes), &decoded) ||
	    decoded.encoding != ZYDIS_INSTRUCTION_ENCODING_LEGACY ||
	    decoded.opcode_map != (key & KEY_0F ? ZYDIS_OPCODE_MAP_0F : ZYDIS_OPCODE_MAP_DEFAULT) ||
	    decoded.raw.prefix_count != prefixes)
		return SHAPE_IRREGULAR;
	unsigned shape = (decoded.length - at) | flow_of(&decoded) << 4;

	if (decoded.raw.imm[0].is_relative)
		return decoded.raw.imm[0].size == 16
			       ? SHAPE_IRREGULAR
			       : shape | (decoded.raw.imm[0].size == 8 ? SHAPE_REL8 : SHAPE_REL32);
	if (is_rip_relative(&decoded))
		return shape | SHAPE_RIP;
	return decoded.attributes & ZYDIS_ATTRIB_HAS_SIB && has_memory_form(&decoded, 4)
		       ? shape | SHAPE_SIB
		       : shape;
}

static uint64_t distance32(const uint8_t *bytes)
{
	int32_t distance;

	memcpy(&distance, bytes, sizeof(distance));
	return (uint64_t)distance;
}

static inline __attribute__((always_inline)) struct instruction decode(const uint8_t *bytes,
								       size_t size, uint64_t vaddr)
{
	const uint8_t *at = bytes;
	uint32_t key = 0;

	if (size < X86_LOOKAHEAD)
		return decode_slowly(bytes, size, vaddr);
	while (prefix_keys[*at] && at < bytes + PREFIX_LIMIT)
		key |= prefix_keys[*at++];
	key |= (*at & 0xf8) == 0x48 ? KEY_REX_W : 0;
	at += (*at & 0xf0) == 0x40;
	key |= *at == 0x0f ? KEY_0F : 0;
	at += *at == 0x0f;
	key = (key | at[0] | (uint32_t)at[1] << 8) % KEYS;
	unsigned shape = atomic_load_explicit(&shapes[key], memory_order_relaxed);

	if (!shape) {
		shape = learn_shape(key);
		atomic_store_explicit(&shapes[key], (uint16_t)shape, memory_order_relaxed);
	}
	if (shape & SHAPE_IRREGULAR)
		return decode_slowly(bytes, size, vaddr);
	const uint8_t *end = at + (shape & 15) + (shape & SHAPE_SIB && (at[2] & 7) == 5 ? 4 : 0);
	struct instruction instruction = {.length = (uint8_t)(end - bytes),
					  .flow = shape >> 4 & 15};

	vaddr += instruction.length;
	if (shape & SHAPE_REL8)
		instruction.target = vaddr + (uint64_t)(int8_t)end[-1];
	else if (shape & SHAPE_REL32)
		instruction.target = vaddr + distance32(end - 4);
	else if (shape & SHAPE_RIP)
		instruction.target = vaddr + distance32(at + 2);
	return instruction;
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
