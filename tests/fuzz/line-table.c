/* The input is .debug_line, and the string sections too. */
#include "binary/dwarf/line_table.h"
#include "fuzz.h"

/* Every address of a sequence has a row at or before it. */
static void check_lookups(struct line_table *table)
{
	ARRAY_EACH(sequence, table->sequences) {
		const struct line_row *row = line_table_find(table, sequence->start);

		if (!row || row->vaddr != sequence->start)
			abort();
		row = line_table_find(table, sequence->end - 1);
		if (row && row->vaddr >= sequence->end)
			abort();
	}
	ARRAY_EACH(row, table->rows)
		line_table_path(table, row->file, "/build");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct span bytes = {(const char *)data, (const char *)data + size};
	struct line_table table = {0};

	if (!line_table_read(&table,
			     &(struct line_sections){.lines = bytes,
						     .line_strings = bytes,
						     .strings = bytes,
						     .lowest_code = 1},
			     0))
		check_lookups(&table);
	line_table_release(&table);
	return 0;
}
