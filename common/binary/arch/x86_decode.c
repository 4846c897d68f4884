/*
 * Zydis takes 150 ns for an instruction, but the length and flow of nearly all depend only on their
 * prefixes, opcode and ModRM byte. So Zydis is asked once about each such shape, and the answer is
 * kept in a table.
 */
#include "binary/arch/x86.h"

#include <Zydis/Zydis.h>
#include <stdatomic.h>

#include "base/vector.h"
#include "binary/arch/x86_keys.h"

#define RARELY(condition) __builtin_expect(!!(condition), 0)

enum {
	KEY_SEGMENT = KEYS, /* changes nothing, so it is masked off */
	PREFIX_LIMIT = 7,
	LOCK = 0xf0,
};

/*
 * A shape is its length from the opcode on, flow << 8, and << 12 how far before its end the
 * distance to its target starts. It is 0 until it is known.
 */
enum {
	SHAPE_IRREGULAR = 0xff00 /* later bytes matter */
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

static bool is_rip_relative(const ZydisDecodedInstruction *decoded)
{
	return decoded->attributes & ZYDIS_ATTRIB_HAS_MODRM && decoded->raw.modrm.mod == 0 &&
	       decoded->raw.modrm.rm == 5 && decoded->raw.disp.size;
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
	uint8_t bytes[DECODE_LOOKAHEAD] = {0};
	unsigned at = 0, prefixes;
	ZydisDecodedInstruction decoded;

	for (size_t i = 0; i < COUNT_OF(leads); i++)
		if (key & leads[i].key)
			bytes[at++] = leads[i].byte;
	prefixes = at - !!(key & KEY_0F);
	bytes[at] = (uint8_t)(key >> 8);
	bytes[at + 1] = (uint8_t)key;
	bytes[at + 2] = key & KEY_NO_BASE ? 5 : 0;
	if ((key & KEY_F2 && key & KEY_F3) || !ask_zydis(bytes, sizeof(bytes), &decoded) ||
	    decoded.encoding != ZYDIS_INSTRUCTION_ENCODING_LEGACY ||
	    decoded.opcode_map != (key & KEY_0F ? ZYDIS_OPCODE_MAP_0F : ZYDIS_OPCODE_MAP_DEFAULT) ||
	    decoded.raw.prefix_count != prefixes ||
	    (decoded.raw.imm[0].is_relative && decoded.raw.imm[0].size == 16))
		return SHAPE_IRREGULAR;
	unsigned field = decoded.length;

	if (decoded.raw.imm[0].is_relative)
		field = decoded.raw.imm[0].offset;
	else if (is_rip_relative(&decoded))
		field = decoded.raw.disp.offset;
	return (decoded.length - at) | flow_of(&decoded) << 8 | (decoded.length - field) << 12;
}

/*
 * The shape of the instruction at `bytes`, with its whole length, or 0 if it is irregular. Nothing
 * here branches on a common form, since the processor could not guess the next one.
 */
static inline __attribute__((always_inline)) unsigned shape_at(const uint8_t *bytes)
{
	unsigned lead = 0;
	uint32_t key = 0;
	uint64_t word;

	while (RARELY(prefix_keys[bytes[lead]]) && lead < PREFIX_LIMIT)
		key |= prefix_keys[bytes[lead++]] % KEYS;
	memcpy(&word, bytes + lead, sizeof(word));
	unsigned has_rex = (word & 0xf0) == 0x40;

	key |= ((word & 0xf8) == 0x48) * KEY_REX_W;
	word >>= 8 * has_rex;
	unsigned has_0f = (uint8_t)word == 0x0f;

	word >>= 8 * has_0f;
	key |= has_0f * KEY_0F | __builtin_bswap16((uint16_t)word);
	if (RARELY((word & 0x07c700) == 0x050400))
		key |= KEY_NO_BASE;
	unsigned shape = atomic_load_explicit(&shapes[key], memory_order_relaxed);

	if (RARELY(!(uint8_t)shape)) {
		if (!shape) {
			shape = learn_shape(key);
			atomic_store_explicit(&shapes[key], (uint16_t)shape, memory_order_relaxed);
		}
		if (shape == SHAPE_IRREGULAR)
			return 0;
	}
	shape += lead + has_rex + has_0f;
	return RARELY((uint8_t)shape > LONGEST_INSTRUCTION) ? 0 : shape;
}

/* The same, for an instruction whose key x86_keys_find() has given. */
static inline unsigned shape_by_key(uint32_t key)
{
	unsigned shape = atomic_load_explicit(&shapes[key % KEYS], memory_order_relaxed);

	return RARELY(!(uint8_t)shape) ? 0 : shape + (key >> 24);
}

static struct instruction unfinished(unsigned shape, uint32_t offset)
{
	return (struct instruction){
		.offset = offset, .length = (uint8_t)shape, .flow = (uint8_t)(shape >> 8)};
}

/* Works the target out. `bytes` and `vaddr` are where the instruction's offset counts from. */
static inline void finish(struct instruction *instruction, const uint8_t *bytes, uint64_t vaddr)
{
	unsigned back = instruction->flow >> 4;
	uint32_t end = instruction->offset + instruction->length;
	int32_t distance;

	memcpy(&distance, bytes + end - back, sizeof(distance));
	distance = back == 1 ? (int8_t)distance : distance;
	instruction->target |= (vaddr + end + (uint64_t)distance) & -(uint64_t)(back != 0);
	instruction->flow &= 15;
}

struct instruction x86_decode(const uint8_t *bytes, size_t size, uint64_t vaddr)
{
	unsigned shape = size < DECODE_LOOKAHEAD ? 0 : shape_at(bytes);
	struct instruction instruction = unfinished(shape, 0);

	if (!shape)
		return decode_slowly(bytes, size, vaddr);
	finish(&instruction, bytes, vaddr);
	return instruction;
}

/* Stops at an instruction that is not in the table. `keys` start at `first`, or are NULL. */
static inline __attribute__((always_inline)) uint32_t
decode_by_table(struct disassembly *disassembly, uint32_t offset, size_t end, const uint32_t *keys,
		uint32_t first)
{
	const uint8_t *bytes = disassembly->bytes;
	uint64_t vaddr = disassembly->function->vaddr;
	struct instruction *instructions = disassembly->instructions.items;
	uint32_t *fresh = disassembly->notable.items + disassembly->notable.count, *notable = fresh;
	size_t count = disassembly->instructions.count, at = offset;

	for (unsigned shape; at < end; at += (uint8_t)shape) {
		shape = keys ? shape_by_key(keys[at - first]) : shape_at(bytes + at);
		if (!shape)
			break;
		instructions[count] = unfinished(shape, (uint32_t)at);
		*notable = (uint32_t)count++;
		notable += shape > UINT8_MAX;
	}
	for (; fresh < notable; fresh++)
		finish(&instructions[*fresh], bytes, vaddr);
	disassembly->instructions.count = count;
	disassembly->notable.count = (size_t)(notable - disassembly->notable.items);
	return (uint32_t)at;
}

static uint32_t decode_one(struct disassembly *disassembly, uint32_t offset)
{
	struct instruction step =
		x86_decode(disassembly->bytes + offset, disassembly->readable - offset,
			   disassembly->function->vaddr + offset);

	step.offset = offset;
	*ARRAY_PUSH(disassembly->notable) = (uint32_t)disassembly->instructions.count;
	*ARRAY_PUSH(disassembly->instructions) = step;
	return offset + step.length;
}

uint32_t x86_decode_stretch(struct disassembly *disassembly, uint32_t offset, uint32_t end)
{
	size_t readable = disassembly->readable;
	size_t quick_end = MIN(end, readable - MIN(readable, KEY_LOOKAHEAD));
	uint32_t keys[STRETCH_LIMIT], first = offset;

	if (VECTORS_ARE_USABLE && first < quick_end)
		x86_keys_find(keys, disassembly->bytes + first, quick_end - first);
	while (offset < end) {
		offset = VECTORS_ARE_USABLE
				 ? decode_by_table(disassembly, offset, quick_end, keys, first)
				 : decode_by_table(disassembly, offset, quick_end, NULL, first);
		if (offset < end)
			offset = decode_one(disassembly, offset);
	}
	return offset;
}
