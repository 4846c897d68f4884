/* BOLT's pre-aggregated text, AutoFDO's text, llvm-profgen's stacks and perf's list of build ids.
 */
#include "readers.h"
#include "recording/perf_script/buildid_list.h"

struct listing {
	struct input in;
	struct modules modules;
};

static void read_listing(void *context)
{
	struct listing *listing = context;

	buildid_list_read(&listing->in, &listing->modules, false);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct listing listing = {0};
	struct failure failure;

	fuzz_reader(data, size, INPUT_PREAGG);
	fuzz_reader(data, size, INPUT_AUTOFDO);
	fuzz_reader(data, size, INPUT_PROFGEN);
	open_bytes(&listing.in, data, size);
	attempt(read_listing, &listing, &failure);
	input_release(&listing.in);
	modules_release(&listing.modules);
	return 0;
}
