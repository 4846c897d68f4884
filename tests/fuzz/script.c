/* perf script's text, bare or in perf2bolt's container. */
#include "readers.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	bool is_container = size >= 8 && !memcmp(data, "PERFTEXT", 8);

	fuzz_reader(data, size, is_container ? INPUT_PERFTEXT : INPUT_SCRIPT);
	return 0;
}
