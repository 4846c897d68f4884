#include "base/build_id.h"

#include "base/memory.h"

struct build_id build_id_from_bytes(const void *bytes, size_t size)
{
	static const uint8_t zeros[BUILD_ID_MAX];
	struct build_id id = {0};

	size = MIN(size, BUILD_ID_MAX);
	if (size && memcmp(bytes, zeros, size) != 0) {
		id.size = (uint8_t)size;
		memcpy(id.bytes, bytes, size);
	}
	return id;
}

bool build_id_parse(struct span text, struct build_id *id)
{
	uint8_t bytes[BUILD_ID_MAX];
	size_t size = 0;

	*id = (struct build_id){0};
	if (span_is(text, "-"))
		return true;
	if (span_empty(text) || span_length(text) % 2)
		return false;
	for (; !span_empty(text); text.at += 2) {
		uint64_t byte;

		if (!span_to_hex((struct span){text.at, text.at + 2}, &byte))
			return false;
		if (size < BUILD_ID_MAX)
			bytes[size++] = (uint8_t)byte;
	}
	*id = build_id_from_bytes(bytes, size);
	return true;
}

struct build_id_text build_id_format(const struct build_id *id)
{
	static const char digits[] = "0123456789abcdef";
	struct build_id_text result = {"-"};

	for (size_t i = 0; i < id->size; i++) {
		result.text[2 * i] = digits[id->bytes[i] >> 4];
		result.text[2 * i + 1] = digits[id->bytes[i] & 15];
	}
	return result;
}

/* Recorders that stored no length padded their ids with zeros. */
bool build_id_matches(const struct build_id *a, const struct build_id *b)
{
	return a->size && b->size && !memcmp(a->bytes, b->bytes, BUILD_ID_MAX) &&
	       (a->size == b->size || MAX(a->size, b->size) == BUILD_ID_MAX);
}
