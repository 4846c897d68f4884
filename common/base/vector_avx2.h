/* The x86-64 half of vector.h. vector_neon.h has the same functions. */
#pragma once

#include <cpuid.h>
#include <immintrin.h>
#include <stdbool.h>
#include <stdint.h>

#define VECTOR_CODE __attribute__((target("avx2,bmi,bmi2,lzcnt")))

/* clang's __builtin_cpu_supports() does not know LZCNT. */
static inline bool processor_has_vectors(void)
{
	unsigned a, b, c, d;

	__builtin_cpu_init();
	return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") &&
	       __builtin_cpu_supports("bmi2") && __get_cpuid(0x80000001, &a, &b, &c, &d) &&
	       c & bit_LZCNT;
}

/* 64 if there is none. */
VECTOR_CODE static inline size_t first_bit(uint64_t bits)
{
	return _tzcnt_u64(bits);
}

/* All of them if `count` is from 64 to 255. */
VECTOR_CODE static inline uint64_t low_bits(uint64_t bits, size_t count)
{
	return _bzhi_u64(bits, (unsigned)count);
}

VECTOR_CODE static inline __m256i load_bytes(const void *at)
{
	return _mm256_loadu_si256(at);
}

/* These give a bit for each of 32 bytes. */
VECTOR_CODE static inline uint32_t slash_bytes(const char *at)
{
	return (uint32_t)_mm256_movemask_epi8(
		_mm256_cmpeq_epi8(load_bytes(at), _mm256_set1_epi8('/')));
}

/* Spaces, control characters and whatever is not ASCII. */
VECTOR_CODE static inline uint32_t blank_bytes(const char *at)
{
	return (uint32_t)_mm256_movemask_epi8(
		_mm256_subs_epi8(load_bytes(at), _mm256_set1_epi8('!')));
}

VECTOR_CODE static inline uint32_t differing_bytes(const char *a, const char *b)
{
	return ~(uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(load_bytes(a), load_bytes(b)));
}

VECTOR_CODE static inline __m256i load_halves(const void *low, const void *high)
{
	return _mm256_set_m128i(_mm_loadu_si128(high), _mm_loadu_si128(low));
}

#define EVERY_BYTE(byte) (UINT64_MAX / 255 * (byte))
#define ROW(byte)                                                                      \
	{                                                                              \
		EVERY_BYTE(byte), EVERY_BYTE(byte), EVERY_BYTE(byte), EVERY_BYTE(byte) \
	}

/* Weak, so that gcc loads them as operands. Otherwise it builds each anew for every use. */
__attribute__((weak)) const struct {
	uint64_t nine_to_top[4], six[4], sixteen[4], letter_a[4], ten[4];
} hex_rows = {ROW(0xff - '9'), ROW(6), ROW(16), ROW('a'), ROW(10)};

/*
 * Stores two numbers in the 16 bytes at `pair`. Each is given by its end and its 1 to 16 digits.
 * False unless all are lower-case hex.
 */
VECTOR_CODE static inline bool hex_pair_parse(const char *first_end, size_t first_digits,
					      const char *second_end, size_t second_digits,
					      void *pair)
{
	static const uint64_t window[4] = {0, 0, UINT64_MAX, UINT64_MAX};
	__m256i text = load_halves(first_end - 16, second_end - 16);
	__m256i wanted = load_halves((const char *)window + first_digits,
				     (const char *)window + second_digits);
	/* Saturation sends every byte outside each range above 15. */
	__m256i digits = _mm256_add_epi8(text, load_bytes(hex_rows.nine_to_top));
	__m256i letters = _mm256_sub_epi8(text, load_bytes(hex_rows.letter_a));

	digits = _mm256_add_epi8(_mm256_subs_epu8(digits, load_bytes(hex_rows.six)),
				 load_bytes(hex_rows.sixteen));
	letters = _mm256_adds_epu8(letters, load_bytes(hex_rows.ten));
	__m256i nibbles = _mm256_and_si256(_mm256_min_epu8(digits, letters), wanted);
	__m256i pairs = _mm256_maddubs_epi16(nibbles, _mm256_set1_epi16(0x0110));
	__m256i words = _mm256_shuffle_epi8(pairs, _mm256_set1_epi64x(0x00020406080a0c0e));

	_mm_storeu_si128(pair, _mm_blend_epi32(_mm256_castsi256_si128(words),
					       _mm256_extracti128_si256(words, 1), 0xc));
	return _mm256_testz_si256(nibbles, _mm256_set1_epi8((char)0xf0));
}

/* Writes all 16 hex digits of each number, the first's first. */
VECTOR_CODE static inline void hex_pair_format(char *first_at, uint64_t first, char *second_at,
					       uint64_t second)
{
	__m128i digits = _mm_loadu_si128((const void *)"0123456789abcdef");
	__m128i bytes = _mm_shuffle_epi8(_mm_set_epi64x((int64_t)second, (int64_t)first),
					 _mm_set_epi64x(0x08090a0b0c0d0e0f, 0x0001020304050607));
	__m128i nibble = _mm_set1_epi8(15);
	__m128i high = _mm_shuffle_epi8(digits, _mm_and_si128(_mm_srli_epi16(bytes, 4), nibble));
	__m128i low = _mm_shuffle_epi8(digits, _mm_and_si128(bytes, nibble));

	_mm_storeu_si128((void *)first_at, _mm_unpacklo_epi8(high, low));
	_mm_storeu_si128((void *)second_at, _mm_unpackhi_epi8(high, low));
}

/* Reads two words from each of LANES items that lie `stride` bytes apart. */
VECTOR_CODE static inline void lanes_load_pairs(const void *start, size_t stride, lanes *firsts,
						lanes *seconds)
{
	const char *at = start;
	__m256i even = load_halves(at, at + 2 * stride);
	__m256i odd = load_halves(at + stride, at + 3 * stride);

	*firsts = (lanes)_mm256_unpacklo_epi64(even, odd);
	*seconds = (lanes)_mm256_unpackhi_epi64(even, odd);
}

VECTOR_CODE static inline bool lanes_are_zero(lanes words)
{
	return _mm256_testz_si256((__m256i)words, (__m256i)words);
}

/* `mask` is the result of a comparison. */
VECTOR_CODE static inline byte_lanes byte_lanes_choose(byte_lanes mask, byte_lanes where_set,
						       byte_lanes elsewhere)
{
	return (byte_lanes)_mm256_blendv_epi8((__m256i)elsewhere, (__m256i)where_set,
					      (__m256i)mask);
}

/* Stores a number for each lane, made of its four bytes, the lowest first. */
VECTOR_CODE static inline void byte_lanes_interleave(uint32_t *numbers, byte_lanes a, byte_lanes b,
						     byte_lanes c, byte_lanes d)
{
	__m256i low[] = {_mm256_unpacklo_epi8((__m256i)a, (__m256i)b),
			 _mm256_unpackhi_epi8((__m256i)a, (__m256i)b)};
	__m256i high[] = {_mm256_unpacklo_epi8((__m256i)c, (__m256i)d),
			  _mm256_unpackhi_epi8((__m256i)c, (__m256i)d)};
	__m128i *out = (void *)numbers;

#pragma GCC unroll 2
	for (size_t i = 0; i < 2; i++, out += 2) {
		_mm256_storeu2_m128i(out + 4, out, _mm256_unpacklo_epi16(low[i], high[i]));
		_mm256_storeu2_m128i(out + 5, out + 1, _mm256_unpackhi_epi16(low[i], high[i]));
	}
}
