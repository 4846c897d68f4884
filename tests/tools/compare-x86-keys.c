/* Holds the keys that vectors find to those of a walk through each instruction's first bytes. */
#include "binary/arch/x86_keys.h"
#include "twins.h"

static uint32_t key_at(const uint8_t *start)
{
	const uint8_t *at = start;
	uint32_t key = *at == 0x66 ? KEY_66 : *at == 0xf2 ? KEY_F2 : *at == 0xf3 ? KEY_F3 : 0;

	at += key != 0;
	if (*at >= 0x40 && *at <= 0x4f)
		key |= *at++ >= 0x48 ? KEY_REX_W : 0;
	if (*at == 0x0f) {
		key |= KEY_0F;
		at++;
	}
	if (at[1] < 0x40 && at[1] % 8 == 4 && at[2] % 8 == 5)
		key |= KEY_NO_BASE;
	return (uint32_t)(at - start) << 24 | key | (uint32_t)at[0] << 8 | at[1];
}

static uint64_t compare_once(void)
{
	static const uint8_t likely[] = {0x66, 0xf2, 0xf3, 0x41, 0x48, 0x0f, 0x04, 0x25};
	size_t size = 1 + below(100);
	uint8_t *bytes = xmalloc(size + KEY_LOOKAHEAD);
	uint32_t keys[STRETCH_LIMIT];

	for (size_t i = 0; i < size + KEY_LOOKAHEAD; i++)
		bytes[i] = below(2) ? likely[below(sizeof(likely))] : (uint8_t)below(256);
	x86_keys_find(keys, bytes, size);
	for (size_t i = 0; i < size; i++)
		if (keys[i] != key_at(bytes + i))
			die("the key %" PRIx32 " should be %" PRIx32, keys[i], key_at(bytes + i));
	free(bytes);
	return size;
}
