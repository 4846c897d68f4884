/* The records of pa-split and pa-mmap, and the address spaces that they drive. */
#include "readers.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	fuzz_reader(data, size, INPUT_STREAM);
	return 0;
}
