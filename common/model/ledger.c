#include "model/ledger.h"

#include "base/output.h"
#include "base/sort.h"

enum {
	LEAST_UNSUMMED = 1 << 16,
	LEAST_UNSUMMED_DISTINCT = 1 << 20,
	LEAST_LIMIT = 4,
};

size_t ledger_limit_for(uint64_t bytes)
{
	return MAX(bytes / (2 * sizeof(struct record) + 2 * sizeof(struct sort_key)), LEAST_LIMIT);
}

static void sum_in_memory(struct ledger *ledger)
{
	ledger->count = records_sum(ledger->items, ledger->count, ledger->summed);
	ledger->summed = ledger->count;
}

static void spill_summed(struct ledger *ledger)
{
	if (!ledger->spill)
		ledger->spill = spill_open();
	if (ledger->count)
		spill_add(ledger->spill, ledger->items, ledger->count);
	ledger->count = ledger->summed = 0;
}

static void sum_when_due(struct ledger *ledger)
{
	size_t least = ledger->expects_distinct ? LEAST_UNSUMMED_DISTINCT : LEAST_UNSUMMED;

	if (ledger->limit && ledger->count >= ledger->limit) {
		sum_in_memory(ledger);
		/* With less room than this, it would be summing all the time. */
		if (ledger->count > ledger->limit - ledger->limit / 4)
			spill_summed(ledger);
	} else if (ledger->count - ledger->summed >= MAX(ledger->summed, least)) {
		sum_in_memory(ledger);
	}
}

void ledger_add(struct ledger *ledger, const struct record *record)
{
	*ARRAY_PUSH(*ledger) = *record;
	sum_when_due(ledger);
}

/* The first summed record that is not below `record`, found by doubling steps from `near`. */
static size_t seek(const struct ledger *ledger, const struct record *record, size_t near)
{
	size_t low = MIN(near, ledger->summed), high = low;

	for (size_t step = 1; low && record_compare(&ledger->items[low - 1], record) >= 0;
	     step *= 2) {
		high = low - 1;
		low -= MIN(low, step);
	}
	for (size_t step = 1;
	     high < ledger->summed && record_compare(&ledger->items[high], record) < 0; step *= 2) {
		low = high + 1;
		high = MIN(high + step, ledger->summed);
	}
	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (record_compare(&ledger->items[middle], record) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

struct move {
	struct ledger *sum, *part;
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
	if (translation->callers && record->type == RECORD_CONTEXT)
		record->callers = translation->callers[record->callers];
}

static inline bool is_at(const struct ledger *ledger, const struct record *record, size_t place)
{
	return place < ledger->summed && !record_compare(&ledger->items[place], record);
}

/* Remembering where each module lay saves long seeks, which miss the cache at every step. */
static void enter_module(struct move *move, const struct record *record)
{
	struct ledger *sum = move->sum;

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
	struct ledger *sum = move->sum;

	for (struct record *record = records; record < records + count; record++) {
		translate(record, &move->translation);
		if (record->from_module != move->module)
			enter_module(move, record);
		if (!is_at(sum, record, move->near)) {
			move->near = seek(sum, record, move->near);
			if (!is_at(sum, record, move->near)) {
				ledger_add(sum, record);
				continue;
			}
		}
		record_add(&sum->items[move->near++], record);
	}
}

static void move_whole(struct move *move)
{
	const struct translation *translation = &move->translation;
	struct ledger *sum = move->sum, empty = *sum;
	bool renumbers = translation->modules || translation->callers;

	*sum = *move->part;
	sum->limit = empty.limit;
	sum->expects_distinct = empty.expects_distinct;
	*move->part = empty;
	if (renumbers || translation->weight != 1)
		ARRAY_EACH(record, *sum)
			translate(record, translation);
	if (renumbers)
		sum->summed = 0;
	sum_when_due(sum);
}

static void move_records(void *context)
{
	struct move *move = context;
	struct ledger *part = move->part;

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

void ledger_take(struct ledger *sum, struct ledger *part, struct translation translation)
{
	struct failure failure;

	drop_if_identity(&translation.modules, translation.module_count);
	drop_if_identity(&translation.callers, translation.caller_count);
	bool moved = attempt(move_records, &(struct move){sum, part, translation}, &failure);

	free(translation.modules);
	free(translation.callers);
	ledger_release(part);
	if (!moved)
		die("%s", failure.message);
}

void ledger_translate(struct ledger *ledger, struct translation translation)
{
	if (ledger->spill) {
		sum_in_memory(ledger);
		spill_summed(ledger);
		ARRAY_RELEASE(*ledger);
	}
	struct ledger old = *ledger;

	*ledger = (struct ledger){.limit = old.limit, .expects_distinct = old.expects_distinct};
	ledger_take(ledger, &old, translation);
}

void ledger_filter(struct ledger *ledger, record_test *keep, void *context)
{
	sum_in_memory(ledger);
	if (ledger->spill) {
		spill_summed(ledger);
		spill_compact(ledger->spill, keep, context);
	} else if (keep) {
		size_t kept = 0;

		ARRAY_EACH(record, *ledger)
			if (keep(context, record))
				ledger->items[kept++] = *record;
		ledger->count = ledger->summed = kept;
	}
}

void ledger_sum(struct ledger *ledger)
{
	ledger_filter(ledger, NULL, NULL);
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

void ledger_write(FILE *out, const struct ledger *ledger, record_formatter *format,
		  const void *context)
{
	struct writer writer = {out, format, context};

	if (ledger->spill)
		spill_visit(ledger->spill, write_block, &writer);
	else
		write_block(&writer, ledger->items, ledger->count);
}

void ledger_release(struct ledger *ledger)
{
	free(ledger->items);
	free(ledger->entrances.items);
	spill_release(ledger->spill);
	*ledger = (struct ledger){.limit = ledger->limit};
}
