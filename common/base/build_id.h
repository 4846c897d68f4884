/* GNU build ids, as perf records them. */
#pragma once

#include "base/span.h"

enum {
	BUILD_ID_MAX = 20
};

/* Unused bytes are zero, so an id equals its zero-padded form. Size 0 is no id. */
struct build_id {
	uint8_t size;
	uint8_t bytes[BUILD_ID_MAX];
};

struct build_id_text {
	char text[2 * BUILD_ID_MAX + 1];
};

/* Longer ids are cut as perf cuts them. An id of only zeros is none. */
struct build_id build_id_from_bytes(const void *bytes, size_t size);
/* Hex digits, or "-" for none. */
bool build_id_parse(struct span text, struct build_id *id);
struct build_id_text build_id_format(const struct build_id *id);
/* Equal, or one has the full size and is the other plus zeros. False if either is none. */
bool build_id_matches(const struct build_id *a, const struct build_id *b);
