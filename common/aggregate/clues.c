/* A clue's name is a reason, a space and a value: "comm make", "time 8100". */
#include "aggregate/clues.h"

#include <inttypes.h>

#include "base/sort.h"

#define TEXT_CLUE "text"

enum {
	VALUES_LISTED = 10,
	NANOSECONDS = 1000000000,
	CLUE_ROOM = 128,
};

void clues_note_text(struct named_counts *clues)
{
	named_counts_add(clues, span_of(TEXT_CLUE), 1);
}

bool clues_show_text(const struct named_counts *clues)
{
	return named_counts_get(clues, TEXT_CLUE);
}

void clues_note_unselected(struct named_counts *clues, const struct sample *sample)
{
	struct span reason = span_of(sample->dropped);
	struct span name = span_is(reason, "event") ? sample->event : sample->comm;
	char clue[CLUE_ROOM + NUMBER_ROOM], *end = stpcpy(stpcpy(clue, reason.at), " ");

	if (span_is(reason, "time"))
		end = format_decimal(end, sample->time / NANOSECONDS);
	else if (span_is(reason, "pid"))
		end = format_decimal(end, (uint32_t)sample->pid);
	else if (span_empty(name))
		return;
	else
		end = mempcpy(end, name.at, MIN(span_length(name), CLUE_ROOM));
	named_counts_add(clues, (struct span){clue, end}, 1);
}

struct value {
	uint64_t count;
	struct span text;
};

typedef ARRAY(struct value) value_list;

static void list_seconds(struct buffer *text, const value_list *values)
{
	uint64_t first = UINT64_MAX, last = 0, second;

	ARRAY_EACH(value, *values) {
		if (span_to_decimal(value->text, &second)) {
			first = MIN(first, second);
			last = MAX(last, second);
		}
	}
	buffer_printf(text, "; they lie within %" PRIu64 ",%" PRIu64, first, last + 1);
}

static void list_commonest(struct buffer *text, value_list *values)
{
	ARRAY_SORT_BY_LARGEST(*values, count);
	for (size_t i = 0; i < MIN(values->count, VALUES_LISTED); i++)
		buffer_printf(text, "%s'%s'", i ? ", " : "; they are of ",
			      printable_span(values->items[i].text));
	if (values->count > VALUES_LISTED)
		buffer_printf(text, " and %zu more", values->count - VALUES_LISTED);
}

void clues_list_unselected(struct buffer *text, const struct named_counts *clues,
			   const char *reason)
{
	uint32_t *order = names_sorted(&clues->names);
	value_list values = {0};

	for (size_t i = 0; i < clues->counts.count; i++) {
		struct span name = clues->names.texts.items[order[i]];

		if (span_take(&name, reason) && span_take(&name, " "))
			*ARRAY_PUSH(values) = (struct value){clues->counts.items[order[i]], name};
	}
	if (values.count && !strcmp(reason, "time"))
		list_seconds(text, &values);
	else
		list_commonest(text, &values);
	ARRAY_RELEASE(values);
	free(order);
}
