/* The x86-64 half of brstack_vector.c. brstack_neon.h has the same functions. */
#pragma once

#include <immintrin.h>

#include "recording/event.h"

#define VECTOR_CODE __attribute__((target("avx2,bmi,bmi2")))

static inline bool processor_has_vectors(void)
{
	__builtin_cpu_init();
	return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") &&
	       __builtin_cpu_supports("bmi2");
}

/* 64 if there is none. */
VECTOR_CODE static inline size_t first_bit(uint64_t bits)
{
	return _tzcnt_u64(bits);
}

/* `count` is at most 64. */
VECTOR_CODE static inline uint32_t low_bits(uint32_t bits, size_t count)
{
	return _bzhi_u32(bits, (unsigned)count);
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

/* Weak, so that gcc loads them as operands. Otherwise it builds each anew for every entry. */
__attribute__((weak)) const struct {
	uint64_t nine_to_top[4], six[4], sixteen[4], letter_a[4], ten[4];
} hex_rows = {ROW(0xff - '9'), ROW(6), ROW(16), ROW('a'), ROW(10)};

/* Each address is given by its end and its 1 to 16 digits. False unless all are lower-case hex. */
VECTOR_CODE static inline bool convert_addresses(const char *from_end, size_t from_digits,
						 const char *to_end, size_t to_digits,
						 struct branch_entry *entry)
{
	static const uint64_t window[4] = {0, 0, UINT64_MAX, UINT64_MAX};
	__m256i text = load_halves(from_end - 16, to_end - 16);
	__m256i wanted =
		load_halves((const char *)window + from_digits, (const char *)window + to_digits);
	/* Saturation sends every byte outside each range above 15. */
	__m256i digits = _mm256_add_epi8(text, load_bytes(hex_rows.nine_to_top));
	__m256i letters = _mm256_sub_epi8(text, load_bytes(hex_rows.letter_a));

	digits = _mm256_add_epi8(_mm256_subs_epu8(digits, load_bytes(hex_rows.six)),
				 load_bytes(hex_rows.sixteen));
	letters = _mm256_adds_epu8(letters, load_bytes(hex_rows.ten));
	__m256i nibbles = _mm256_and_si256(_mm256_min_epu8(digits, letters), wanted);
	__m256i pairs = _mm256_maddubs_epi16(nibbles, _mm256_set1_epi16(0x0110));
	__m256i words = _mm256_shuffle_epi8(pairs, _mm256_set1_epi64x(0x00020406080a0c0e));

	_mm_storeu_si128((void *)entry, _mm_blend_epi32(_mm256_castsi256_si128(words),
							_mm256_extracti128_si256(words, 1), 0xc));
	return _mm256_testz_si256(nibbles, _mm256_set1_epi8((char)0xf0));
}
