/* The x86-64 half of stack_vector.c. stack_neon.h has the same functions. */
#pragma once

#include <immintrin.h>

#include "model/event.h"

#define VECTOR_CODE __attribute__((target("avx2,bmi,bmi2")))

/* A bit for each of 64 bytes. A blank is anything but printable ASCII. */
struct separators {
	uint64_t slashes, blanks;
};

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

VECTOR_CODE static inline uint64_t bits_of(__m256i low, __m256i high)
{
	return (uint32_t)_mm256_movemask_epi8(low) | (uint64_t)_mm256_movemask_epi8(high) << 32;
}

VECTOR_CODE static inline struct separators find_separators(const char *at)
{
	__m256i low = _mm256_loadu_si256((const void *)at);
	__m256i high = _mm256_loadu_si256((const void *)(at + 32));
	__m256i slash = _mm256_set1_epi8('/'), printable = _mm256_set1_epi8('!');

	return (struct separators){
		bits_of(_mm256_cmpeq_epi8(low, slash), _mm256_cmpeq_epi8(high, slash)),
		bits_of(_mm256_cmpgt_epi8(printable, low), _mm256_cmpgt_epi8(printable, high)),
	};
}

VECTOR_CODE static inline __m256i load_halves(const void *low, const void *high)
{
	return _mm256_set_m128i(_mm_loadu_si128(high), _mm_loadu_si128(low));
}

/* Each address is given by its end and its 1 to 16 digits. False unless all are lower-case hex. */
VECTOR_CODE static inline bool convert_addresses(const char *from_end, size_t from_digits,
						 const char *to_end, size_t to_digits,
						 struct entry *entry)
{
	static const uint64_t window[4] = {0, 0, UINT64_MAX, UINT64_MAX};
	__m256i text = load_halves(from_end - 16, to_end - 16);
	__m256i wanted =
		load_halves((const char *)window + from_digits, (const char *)window + to_digits);
	/* Saturation sends every byte outside each range above 15. */
	__m256i digits = _mm256_add_epi8(text, _mm256_set1_epi8((char)(0xff - '9')));
	__m256i letters = _mm256_sub_epi8(text, _mm256_set1_epi8('a'));

	digits = _mm256_add_epi8(_mm256_subs_epu8(digits, _mm256_set1_epi8(6)),
				 _mm256_set1_epi8(16));
	letters = _mm256_adds_epu8(letters, _mm256_set1_epi8(10));
	__m256i nibbles = _mm256_and_si256(_mm256_min_epu8(digits, letters), wanted);
	__m256i pairs = _mm256_maddubs_epi16(nibbles, _mm256_set1_epi16(0x0110));
	__m256i words = _mm256_shuffle_epi8(pairs, _mm256_set1_epi64x(0x00020406080a0c0e));

	_mm_storeu_si128((void *)entry, _mm_blend_epi32(_mm256_castsi256_si128(words),
							_mm256_extracti128_si256(words, 1), 0xc));
	return _mm256_testz_si256(nibbles, _mm256_set1_epi8((char)0xf0));
}
