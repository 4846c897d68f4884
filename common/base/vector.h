/*
 * What vector code is made from. A function that uses these is marked
 * VECTOR_CODE, which is undefined on other machines, and has a portable twin.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum {
	LANES = 4
};

/* C's operators work on each lane. A comparison gives all ones where it holds. */
typedef uint64_t lanes __attribute__((vector_size(LANES * sizeof(uint64_t))));
typedef uint8_t byte_lanes __attribute__((vector_size(sizeof(lanes))));

#if defined(__x86_64__)
#include "base/vector_avx2.h"
#elif defined(__aarch64__) && defined(__ARM_NEON) && !defined(__ARM_BIG_ENDIAN)
#include "base/vector_neon.h"
#endif

/*
 * Whether this processor can run VECTOR_CODE, and $PA_PORTABLE does not forbid it. Without vector
 * code it is a constant, so the calls that it guards need no function behind them.
 */
#ifdef VECTOR_CODE
extern bool vectors_were_found;
#define VECTORS_ARE_USABLE vectors_were_found

VECTOR_CODE static inline lanes lanes_load(const void *at)
{
	lanes words;

	memcpy(&words, at, sizeof(words));
	return words;
}

VECTOR_CODE static inline void lanes_store(void *at, lanes words)
{
	memcpy(at, &words, sizeof(words));
}

VECTOR_CODE static inline lanes lanes_choose(lanes mask, lanes where_set, lanes elsewhere)
{
	return (lanes)byte_lanes_choose((byte_lanes)mask, (byte_lanes)where_set,
					(byte_lanes)elsewhere);
}
#else
#define VECTORS_ARE_USABLE false
#endif
