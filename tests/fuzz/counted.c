/* Counted records. */
#include "readers.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	fuzz_reader(data, size, INPUT_COUNTED);
	return 0;
}
