/* Sums the records on stdin, each a type, a module and an offset, and prints them in order. */
#include <inttypes.h>
#include <stdio.h>

#include "base/io/input.h"
#include "profile/record_table.h"

static void add_line(void *table, struct span line)
{
	uint64_t numbers[3];

	for (size_t i = 0; i < COUNT_OF(numbers); i++)
		if (!span_to_decimal(span_take_word(&line), &numbers[i]))
			die("expected three numbers");
	record_table_add(table, &(struct record){.count = 1,
						 .type = (uint8_t)numbers[0],
						 .from_module = (uint32_t)numbers[1],
						 .from = numbers[2]});
}

int main(void)
{
	struct record_table table = {0};
	struct input in;

	input_open(&in, "-");
	input_each_line(&in, add_line, NULL, &table);
	input_release(&in);
	record_table_sum(&table);
	ARRAY_EACH(record, table)
		printf("%u %" PRIu32 " %" PRIu64 "\n", record->type, record->from_module,
		       record->from);
	record_table_release(&table);
	return 0;
}
