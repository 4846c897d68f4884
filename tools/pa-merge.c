#include "fold/merge.h"

static operand_list inputs;
static struct merge_settings settings = {.max_memory = 1 << 30};

static void add_weighted(void *target, const char *value)
{
	struct span rest = span_of(value);
	operand_list *list = target;
	size_t before = list->count;
	uint64_t weight;

	if (!span_take_decimal(&rest, &weight) || !weight || !span_take(&rest, ",") ||
	    span_empty(rest))
		cli_reject(value, "a whole number above 0, a comma and a file");
	operands_add(list, rest.at, weight);
	if (list->count == before)
		die("no input files in %s", printable(rest.at));
}

static const struct cli_option options[] = {
	{0, "weighted-input", "W,FILE", add_weighted, &inputs, "add FILE with its counts times W"},
	{0, "min-count", "N", cli_set_count, &settings.min_count,
	 "leave out the records whose sum is below N"},
	{0, "max-memory", "SIZE", cli_set_size, &settings.max_memory,
	 "keep records past SIZE in $TMPDIR (default 1G)"},
	{0},
};

static const struct cli cli = {
	.name = "pa-merge",
	.synopsis = "[OPTION]... [PROFILE]...",
	.summary = "Add up counted profiles, or fdata profiles.",
	.example = "pa-merge monday.pa tuesday.pa >week.pa",
	.tables = {options, operand_options},
};

int main(int argc, char **argv)
{
	operands_gather(&inputs, cli_parse(&cli, argc, argv));
	merge_operands(cli_output(), &inputs, &settings);
	operands_release(&inputs);
	return cli_finish();
}
