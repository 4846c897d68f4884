/* BOLT's address translation note. */
#include "bolt/bat.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct bat bat;

	if (bat_parse(&bat, data, size)) {
		ARRAY_EACH(function, bat.functions) {
			if (!bat_function_at(&bat, function->parent))
				abort();
			for (uint32_t offset = 0; offset < 32; offset++)
				bat_translate(&bat, function, offset, offset % 2);
		}
	}
	bat_release(&bat);
	return 0;
}
