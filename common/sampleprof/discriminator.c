#include "sampleprof/discriminator.h"

enum {
	PROBE_HAS_BASE = 1 << 28,
	FIRST_GCC_THAT_READS_THEM = 13,
	FIRST_GCC_THAT_PACKS = 16,
};

/*
 * LLVM packs fields from bit 0: the base, then the duplication. A field is a lone 1 for zero; or a
 * 0, five bits and a flag; and after a set flag, seven higher bits.
 */
static uint32_t take_field(uint32_t *packed)
{
	uint32_t bits = *packed, low = bits >> 1 & 0x1f;

	*packed >>= bits & 1 ? 1 : bits & 0x40 ? 14 : 7;
	if (bits & 1)
		return 0;
	return bits & 0x40 ? low | (bits >> 7 & 0x7f) << 5 : low;
}

uint32_t discriminator_probe(uint32_t raw)
{
	return raw >> 3 & (raw & PROBE_HAS_BASE ? 0x1fff : 0xffff);
}

static struct discriminator unpack_llvm(uint32_t raw)
{
	uint32_t rest = raw, base = take_field(&rest), duplication = take_field(&rest);
	bool names_probe = (raw & 7) == 7 && raw > 7;

	if (names_probe)
		base = raw & PROBE_HAS_BASE ? raw >> 16 & 7 : discriminator_probe(raw);
	return (struct discriminator){.base = base, .duplication = (uint16_t)MAX(duplication, 1)};
}

/* Bits 0 to 7 are the base, 8 to 14 the duplication, and 15 to 25 the copy. */
static struct discriminator unpack_gcc(uint32_t raw)
{
	uint16_t duplication = raw >> 8 & 0x7f;

	return (struct discriminator){
		.base = raw & 0xff, .duplication = MAX(duplication, 1), .copy = raw >> 15 & 0x7ff};
}

struct discriminator discriminator_unpack(uint32_t raw, enum dialect dialect,
					  const struct producer *producer)
{
	if (dialect == DIALECT_FLOW_SENSITIVE)
		return (struct discriminator){.base = raw, .duplication = 1};
	if (dialect != DIALECT_GCC)
		return unpack_llvm(raw);
	if (producer->gcc_version >= FIRST_GCC_THAT_PACKS)
		return unpack_gcc(raw);
	if (producer->gcc_version && producer->gcc_version < FIRST_GCC_THAT_READS_THEM)
		return (struct discriminator){.duplication = 1};
	return (struct discriminator){.base = raw & 0xffff, .duplication = 1};
}
