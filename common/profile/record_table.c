#include "profile/record_table.h"

#include "base/io/output.h"
#include "base/sort.h"

enum {
	LEAST_UNSUMMED = 1 << 16,
	LEAST_UNSUMMED_DISTINCT = 1 << 20,
	LEAST_LIMIT = 4,
};

size_t record_table_limit_for(uint64_t bytes)
{
	return MAX(bytes / (2 * sizeof(struct record) + 2 * sizeof(struct sort_key)), LEAST_LIMIT);
}

static void sum_in_memory(struct record_table *table)
{
	table->count = records_sum(table->items, table->count, table->summed);
	table->summed = table->count;
}

static void spill_summed(struct record_table *table)
{
	if (!table->spill)
		table->spill = spill_open();
	if (table->count)
		spill_add(table->spill, table->items, table->count);
	table->count = table->summed = 0;
}

void record_table_sum_if_due(struct record_table *table)
{
	size_t least = table->expects_distinct ? LEAST_UNSUMMED_DISTINCT : LEAST_UNSUMMED;

	if (table->limit && table->count >= table->limit) {
		sum_in_memory(table);
		/* With less room than this, it would be summing all the time. */
		if (table->count > table->limit - table->limit / 4)
			spill_summed(table);
	} else if (table->count - table->summed >= MAX(table->summed, least)) {
		sum_in_memory(table);
	}
}

void record_table_add(struct record_table *table, const struct record *record)
{
	*ARRAY_PUSH(*table) = *record;
	record_table_sum_if_due(table);
}

/* The first summed record that is not below `record`, found by doubling steps from `near`. */
static size_t seek(const struct record_table *table, const struct record *record, size_t near)
{
	size_t low = MIN(near, table->summed), high = low;

	for (size_t step = 1; low && record_compare(&table->items[low - 1], record) >= 0;
	     step *= 2) {
		high = low - 1;
		low -= MIN(low, step);
	}
	for (size_t step = 1;
	     high < table->summed && record_compare(&table->items[high], record) < 0; step *= 2) {
		low = high + 1;
		high = MIN(high + step, table->summed);
	}
	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (record_compare(&table->items[middle], record) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

struct move {
	struct record_table *sum, *part;
	struct translation translation;
	size_t near; /* in the sum: where the next record of `module` is likely to be */
	uint32_t module;
};

static inline void translate(struct record *record, const struct translation *translation)
{
	if (translation->weight != 1) {
		record->count = count_multiply(record->count, translation->weight);
		record->mispredicts = count_multiply(record->mispredicts, translation->weight);
	}
	if (translation->modules) {
		record->from_module = translation->modules[record->from_module];
		record->to_module = translation->modules[record->to_module];
	}
	if (translation->stacks)
		record->stack = translation->stacks[record->stack];
}

static inline bool is_at(const struct record_table *table, const struct record *record,
			 size_t place)
{
	return place < table->summed && !record_compare(&table->items[place], record);
}

/* Remembering where each module lay saves long seeks, which miss the cache at every step. */
static void enter_module(struct move *move, const struct record *record)
{
	struct record_table *sum = move->sum;

	while (sum->entrances.count <= record->from_module)
		*ARRAY_PUSH(sum->entrances) = move->near;
	size_t *entrance = &sum->entrances.items[record->from_module];

	move->near = *entrance = seek(sum, record, *entrance);
	move->module = record->from_module;
}

/* Profiles of one program share most records, in much the same order. Those need no sorting. */
static void move_block(void *context, struct record *records, size_t count)
{
	struct move *move = context;
	struct record_table *sum = move->sum;

	for (struct record *record = records; record < records + count; record++) {
		translate(record, &move->translation);
		if (record->from_module != move->module)
			enter_module(move, record);
		if (!is_at(sum, record, move->near)) {
			move->near = seek(sum, record, move->near);
			if (!is_at(sum, record, move->near)) {
				record_table_add(sum, record);
				continue;
			}
		}
		record_add(&sum->items[move->near++], record);
	}
}

static void move_whole(struct move *move)
{
	const struct translation *translation = &move->translation;
	struct record_table *sum = move->sum, empty = *sum;
	bool renumbers = translation->modules || translation->stacks;

	*sum = *move->part;
	sum->limit = empty.limit;
	sum->expects_distinct = empty.expects_distinct;
	*move->part = empty;
	if (renumbers || translation->weight != 1)
		ARRAY_EACH(record, *sum)
			translate(record, translation);
	if (renumbers)
		sum->summed = 0;
	record_table_sum_if_due(sum);
}

static void move_records(void *context)
{
	struct move *move = context;
	struct record_table *part = move->part;

	if (!move->sum->count && !move->sum->spill && !part->spill) {
		move_whole(move);
		return;
	}
	if (part->count)
		move_block(move, part->items, part->count);
	ARRAY_RELEASE(*part);
	if (part->spill)
		spill_visit(part->spill, move_block, move);
}

static void drop_if_identity(uint32_t **numbers, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if ((*numbers)[i] != i)
			return;
	free(*numbers);
	*numbers = NULL;
}

static void finish_move(void *context)
{
	struct move *move = context;

	free(move->translation.modules);
	free(move->translation.stacks);
	record_table_release(move->part);
}

void record_table_take(struct record_table *sum, struct record_table *part,
		       struct translation translation)
{
	drop_if_identity(&translation.modules, translation.module_count);
	drop_if_identity(&translation.stacks, translation.stack_count);
	with_clean_up(move_records, finish_move,
		      &(struct move){.sum = sum, .part = part, .translation = translation});
}

void record_table_translate(struct record_table *table, struct translation translation)
{
	if (table->spill) {
		sum_in_memory(table);
		spill_summed(table);
		ARRAY_RELEASE(*table);
	}
	struct record_table old = *table;

	*table =
		(struct record_table){.limit = old.limit, .expects_distinct = old.expects_distinct};
	record_table_take(table, &old, translation);
}

void record_table_filter(struct record_table *table, record_test *keep, void *context)
{
	sum_in_memory(table);
	if (table->spill) {
		spill_summed(table);
		spill_compact(table->spill, keep, context);
	} else if (keep) {
		table->summed = ARRAY_KEEP(record, *table, keep(context, record));
	}
}

void record_table_sum(struct record_table *table)
{
	record_table_filter(table, NULL, NULL);
}

struct writer {
	FILE *out;
	record_formatter *format;
	const void *context;
	const struct record *block;
};

static void format_line(struct buffer *text, size_t index, const void *context)
{
	const struct writer *writer = context;

	writer->format(text, &writer->block[index], writer->context);
	buffer_put_char(text, '\n');
}

static void write_block(void *context, struct record *records, size_t count)
{
	struct writer *writer = context;

	writer->block = records;
	output_each(writer->out, count, format_line, writer);
}

void record_table_write(FILE *out, const struct record_table *table, record_formatter *format,
			const void *context)
{
	struct writer writer = {.out = out, .format = format, .context = context};

	if (table->spill)
		spill_visit(table->spill, write_block, &writer);
	else
		write_block(&writer, table->items, table->count);
}

void record_table_release(struct record_table *table)
{
	free(table->items);
	free(table->entrances.items);
	spill_release(table->spill);
	*table = (struct record_table){.limit = table->limit};
}
