/*
 * Where an instruction starts is not known until the one before is decoded, so the processor mostly
 * waits. Working out every byte's key beforehand, 32 at a time, saves three tenths of the time.
 */
#include "binary/arch/x86_keys.h"

#include <string.h>

#include "base/vector.h"

#ifdef VECTOR_CODE

enum {
	WINDOW = 6 /* a prefix, REX, 0F, the opcode, ModRM and SIB */
};

/* Moves the window on by a byte, in the lanes that are set. */
VECTOR_CODE static inline void skip_where(byte_lanes skips, byte_lanes window[WINDOW])
{
#pragma GCC unroll 8
	for (size_t i = 0; i + 1 < WINDOW; i++)
		window[i] = byte_lanes_choose(skips, window[i + 1], window[i]);
}

VECTOR_CODE static inline byte_lanes where(byte_lanes bytes, uint8_t mask, uint8_t value)
{
	return (byte_lanes)((bytes & mask) == value);
}

VECTOR_CODE void x86_keys_find(uint32_t keys[STRETCH_LIMIT], const uint8_t *bytes, size_t size)
{
	for (size_t at = 0; at < size; at += sizeof(byte_lanes)) {
		byte_lanes window[WINDOW];

#pragma GCC unroll 8
		for (size_t i = 0; i < WINDOW; i++)
			memcpy(&window[i], bytes + at + i, sizeof(byte_lanes));
		byte_lanes bits = (where(*window, 0xff, 0x66) & KEY_66 >> 16) |
				  (where(*window, 0xff, 0xf2) & KEY_F2 >> 16) |
				  (where(*window, 0xff, 0xf3) & KEY_F3 >> 16);
		byte_lanes has_prefix = ~where(bits, 0xff, 0);

		skip_where(has_prefix, window);
		byte_lanes has_rex = where(*window, 0xf0, 0x40);

		bits |= where(*window, 0xf8, 0x48) & KEY_REX_W >> 16;
		skip_where(has_rex, window);
		byte_lanes has_0f = where(*window, 0xff, 0x0f);

		bits |= has_0f & KEY_0F >> 16;
		skip_where(has_0f, window);
		bits |= where(window[1], 0xc7, 4) & where(window[2], 7, 5) & KEY_NO_BASE >> 16;
		byte_lanes_interleave(&keys[at], window[1], window[0], bits,
				      -(has_prefix + has_rex + has_0f));
	}
}

#endif
