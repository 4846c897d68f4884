/* A kallsyms and a perf map, and the names that are looked up in them. */
#include "readers.h"
#include "recording/symbols/perf_map.h"

struct lists {
	struct input in;
	struct kallsyms kallsyms;
	struct jit_lookup lookup;
};

static void name_module(struct lists *lists, const char *space, const char *path)
{
	struct carried_symbol symbol = {.module = 1};
	struct kernel_part part;

	if (!kallsyms_find_part(&lists->kallsyms, &(struct module){.space = space, .path = path},
				&part))
		return;
	ARRAY_EACH(listed, lists->kallsyms.list)
		if (kallsyms_find(&lists->kallsyms, part,
				  (listed->address - part.origin) % DSOFF_OFFSET_LIMIT, &symbol) &&
		    (!symbol.size || !*symbol.name))
			abort();
}

static void read_kallsyms(void *context)
{
	struct lists *lists = context;

	kallsyms_read(&lists->kallsyms, &lists->in);
	name_module(lists, "_text", KERNEL_PATH);
	name_module(lists, SPACE_FILE, "/lib/a-b.ko");
}

static void read_perf_map(void *context)
{
	struct lists *lists = context;

	for (uint64_t address = 1; address; address <<= 4)
		*ARRAY_PUSH(lists->lookup.wanted) = (struct jit_address){.address = address};
	perf_map_read(&lists->lookup, &lists->in);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	void (*const readers[])(void *context) = {read_kallsyms, read_perf_map};
	struct lists lists = {0};
	struct failure failure;

	for (size_t i = 0; i < COUNT_OF(readers); i++) {
		open_bytes(&lists.in, data, size);
		attempt(readers[i], &lists, &failure);
		input_release(&lists.in);
	}
	kallsyms_release(&lists.kallsyms);
	jit_lookup_release(&lists.lookup);
	return 0;
}
