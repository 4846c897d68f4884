/* The input is .pseudo_probe_desc, a line of "====", and .pseudo_probe. */
#include "binary/probes.h"
#include "fuzz.h"

static uint64_t place_most(void *context, uint64_t function, uint64_t symbol)
{
	(void)context;
	return function % 7 ? symbol >> 40 : 0;
}

/* The users of a table follow its numbers unchecked. */
static void check_numbers(const struct probe_table *table)
{
	for (uint32_t number = 0; number < table->bodies.count; number++) {
		const struct probe_body *body = &table->bodies.items[number];

		if (body->function >= table->functions.count ||
		    (body->caller != PROBE_NO_CALLER && body->caller >= number))
			abort();
		for (uint32_t i = body->first_probe; i < body->first_probe + body->probe_count; i++)
			if (i >= table->probes.count || table->probes.items[i].body != number)
				abort();
	}
	ARRAY_EACH(probe, table->probes)
		if (probe->body >= table->bodies.count)
			abort();
	ARRAY_EACH(function, table->functions)
		guid_of(function->name);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct span bytes = {(const char *)data, (const char *)data + size};
	const char *divider = span_find(bytes, "====\n");
	struct probe_table table = {0};

	if (!divider)
		return -1;

	struct probe_sections sections = {.functions = {bytes.at, divider},
					  .probes = {divider + 5, bytes.end},
					  .place = place_most};

	if (!probe_table_read(&table, &sections))
		check_numbers(&table);
	probe_table_release(&table);
	return 0;
}
