#include "recording/source.h"

size_t batch_size(void)
{
	const char *setting = getenv("PA_BATCH_SIZE");
	uint64_t size;

	if (setting && span_to_decimal(span_of(setting), &size) && size)
		return MIN(size, LINE_LIMIT);
	return 256 << 10;
}
