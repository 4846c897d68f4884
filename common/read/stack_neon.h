/* The AArch64 half of stack_vector.c. stack_avx2.h says what each function does. */
#pragma once

#include <arm_neon.h>

#include "model/event.h"

#define VECTOR_CODE

struct separators {
	uint64_t slashes, blanks;
};

/* NEON is part of the architecture. */
static inline bool processor_has_vectors(void)
{
	return true;
}

static inline size_t first_bit(uint64_t bits)
{
	return bits ? (size_t)__builtin_ctzll(bits) : 64;
}

/* NEON cannot gather one bit from each byte, but adding neighbours three times over does it. */
static inline uint8x16_t gather_bits(uint8x16_t a, uint8x16_t b, uint8x16_t c, uint8x16_t d)
{
	uint8x16_t weights = vreinterpretq_u8_u64(vdupq_n_u64(0x8040201008040201));

	return vpaddq_u8(vpaddq_u8(vandq_u8(a, weights), vandq_u8(b, weights)),
			 vpaddq_u8(vandq_u8(c, weights), vandq_u8(d, weights)));
}

static inline struct separators find_separators(const char *at)
{
	const int8_t *bytes = (const int8_t *)at;
	int8x16_t a = vld1q_s8(bytes), b = vld1q_s8(bytes + 16);
	int8x16_t c = vld1q_s8(bytes + 32), d = vld1q_s8(bytes + 48);
	int8x16_t slash = vdupq_n_s8('/'), space = vdupq_n_s8(' ');
	uint64x2_t both = vreinterpretq_u64_u8(
		vpaddq_u8(gather_bits(vceqq_s8(a, slash), vceqq_s8(b, slash), vceqq_s8(c, slash),
				      vceqq_s8(d, slash)),
			  gather_bits(vcleq_s8(a, space), vcleq_s8(b, space), vcleq_s8(c, space),
				      vcleq_s8(d, space))));

	return (struct separators){vgetq_lane_u64(both, 0), vgetq_lane_u64(both, 1)};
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

static inline bool convert_addresses(const char *from_end, size_t from_digits, const char *to_end,
				     size_t to_digits, struct entry *entry)
{
	uint8x16_t from = nibbles_before(from_end, from_digits);
	uint8x16_t to = nibbles_before(to_end, to_digits);

	vst1q_u8((uint8_t *)entry,
		 vrev64q_u8(vsliq_n_u8(vuzp2q_u8(from, to), vuzp1q_u8(from, to), 4)));
	return vmaxvq_u8(vorrq_u8(from, to)) < 16;
}
