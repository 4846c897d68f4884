/* BOLT's pre-aggregated text, llvm-profgen's stacks and perf's list of build ids. */
#include "read/id_list.h"
#include "readers.h"

struct listing {
	struct input in;
	struct modules modules;
};

static void read_listing(void *context)
{
	struct listing *listing = context;

	id_list_read(&listing->in, &listing->modules);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct listing listing = {0};
	struct failure failure;

	fuzz_reader(data, size, FORMAT_PREAGG);
	fuzz_reader(data, size, FORMAT_PROFGEN);
	open_bytes(&listing.in, data, size);
	attempt(read_listing, &listing, &failure);
	input_release(&listing.in);
	modules_release(&listing.modules);
	return 0;
}
