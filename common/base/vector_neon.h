/* The AArch64 half of vector.h. vector_avx2.h says what each function does. */
#pragma once

#include <arm_neon.h>
#include <stdbool.h>
#include <stddef.h>

#define VECTOR_CODE

/* NEON is part of the architecture. */
static inline bool processor_has_vectors(void)
{
	return true;
}

static inline size_t first_bit(uint64_t bits)
{
	return bits ? (size_t)__builtin_ctzll(bits) : 64;
}

static inline uint64_t low_bits(uint64_t bits, size_t count)
{
	return count < 64 ? bits & ((UINT64_C(1) << count) - 1) : bits;
}

/* NEON cannot gather one bit from each byte, but adding neighbours three times over does it. */
static inline uint32_t gather_bits(uint8x16_t low, uint8x16_t high)
{
	uint8x16_t weights = vreinterpretq_u8_u64(vdupq_n_u64(0x8040201008040201));
	uint8x16_t sums = vpaddq_u8(vandq_u8(low, weights), vandq_u8(high, weights));

	sums = vpaddq_u8(sums, sums);
	return vgetq_lane_u32(vreinterpretq_u32_u8(vpaddq_u8(sums, sums)), 0);
}

static inline int8x16_t load_bytes(const char *at)
{
	return vld1q_s8((const int8_t *)at);
}

static inline uint32_t slash_bytes(const char *at)
{
	int8x16_t slash = vdupq_n_s8('/');

	return gather_bits(vceqq_s8(load_bytes(at), slash), vceqq_s8(load_bytes(at + 16), slash));
}

static inline uint32_t blank_bytes(const char *at)
{
	int8x16_t space = vdupq_n_s8(' ');

	return gather_bits(vcleq_s8(load_bytes(at), space), vcleq_s8(load_bytes(at + 16), space));
}

static inline uint32_t differing_bytes(const char *a, const char *b)
{
	return ~gather_bits(vceqq_s8(load_bytes(a), load_bytes(b)),
			    vceqq_s8(load_bytes(a + 16), load_bytes(b + 16)));
}

/* Above 15 for a byte that is no digit. */
static inline uint8x16_t nibbles_before(const char *end, size_t count)
{
	static const uint64_t window[4] = {0, 0, UINT64_MAX, UINT64_MAX};
	uint8x16_t text = vld1q_u8((const uint8_t *)end - 16);
	uint8x16_t digits = vsubq_u8(text, vdupq_n_u8('0'));
	uint8x16_t letters = vqaddq_u8(vsubq_u8(text, vdupq_n_u8('a')), vdupq_n_u8(10));

	return vandq_u8(vbslq_u8(vcleq_u8(digits, vdupq_n_u8(9)), digits, letters),
			vld1q_u8((const uint8_t *)window + count));
}

static inline bool hex_pair_parse(const char *first_end, size_t first_digits,
				  const char *second_end, size_t second_digits, void *pair)
{
	uint8x16_t first = nibbles_before(first_end, first_digits);
	uint8x16_t second = nibbles_before(second_end, second_digits);

	vst1q_u8(pair,
		 vrev64q_u8(vsliq_n_u8(vuzp2q_u8(first, second), vuzp1q_u8(first, second), 4)));
	return vmaxvq_u8(vorrq_u8(first, second)) < 16;
}

static inline void hex_pair_format(char *first_at, uint64_t first, char *second_at, uint64_t second)
{
	uint8x16_t digits = vld1q_u8((const uint8_t *)"0123456789abcdef");
	uint8x16_t bytes = vrev64q_u8(vcombine_u8(vcreate_u8(first), vcreate_u8(second)));
	uint8x16_t high = vqtbl1q_u8(digits, vshrq_n_u8(bytes, 4));
	uint8x16_t low = vqtbl1q_u8(digits, vandq_u8(bytes, vdupq_n_u8(15)));

	vst1q_u8((uint8_t *)first_at, vzip1q_u8(high, low));
	vst1q_u8((uint8_t *)second_at, vzip2q_u8(high, low));
}

static inline void lanes_load_pairs(const void *start, size_t stride, lanes *firsts, lanes *seconds)
{
	for (size_t lane = 0; lane < LANES; lane++) {
		uint64x2_t pair = vld1q_u64((const void *)((const char *)start + lane * stride));

		(*firsts)[lane] = pair[0];
		(*seconds)[lane] = pair[1];
	}
}

static inline bool lanes_are_zero(lanes words)
{
	return !(words[0] | words[1] | words[2] | words[3]);
}

static inline byte_lanes byte_lanes_choose(byte_lanes mask, byte_lanes where_set,
					   byte_lanes elsewhere)
{
	return (where_set & mask) | (elsewhere & ~mask);
}

static inline void byte_lanes_interleave(uint32_t *numbers, byte_lanes a, byte_lanes b,
					 byte_lanes c, byte_lanes d)
{
	for (size_t at = 0; at < sizeof(a); at += sizeof(uint8x16_t)) {
		uint8x16x4_t all = {{vld1q_u8((uint8_t *)&a + at), vld1q_u8((uint8_t *)&b + at),
				     vld1q_u8((uint8_t *)&c + at), vld1q_u8((uint8_t *)&d + at)}};

		vst4q_u8((uint8_t *)(numbers + at), all);
	}
}
