#include "base/span.h"

#define NO 0xff
#define NO_8 NO, NO, NO, NO, NO, NO, NO, NO
#define NO_16 NO_8, NO_8
#define LETTERS NO, 10, 11, 12, 13, 14, 15, NO, NO_8

/* clang-format off */
const uint8_t hex_values[256] = {
	NO_16, NO_16, NO_16, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, NO, NO, NO, NO, NO, NO,
	LETTERS, NO_16, LETTERS, NO_16,
	NO_16, NO_16, NO_16, NO_16, NO_16, NO_16, NO_16, NO_16,
};
/* clang-format on */

struct span span_base_name(struct span path)
{
	const char *slash = span_empty(path) ? NULL : memrchr(path.at, '/', span_length(path));

	if (slash)
		path.at = slash + 1;
	return path;
}
