#include "format/fdata.h"

void fdata_absorb(struct fdata *sum, struct fdata *part, uint64_t weight)
{
	size_t count = part->symbols.texts.count;
	uint32_t *numbers = xcalloc(count, sizeof(*numbers));

	sum->has_samples = part->has_samples;
	sum->is_bolted = part->is_bolted;
	ARRAY_EACH(event, part->events.texts)
		names_add(&sum->events, *event);
	for (size_t i = 0; i < count; i++)
		numbers[i] = fdata_add_symbol(sum, part->symbols.texts.items[i]);
	record_table_take(
		&sum->lines, &part->lines,
		(struct translation){.weight = weight, .modules = numbers, .module_count = count});
}

void fdata_canonicalize(struct fdata *fdata)
{
	size_t count = fdata->symbols.texts.count;

	free(names_sort(&fdata->events));
	record_table_translate(&fdata->lines,
			       (struct translation){.weight = 1,
						    .modules = names_sort(&fdata->symbols),
						    .module_count = count});
	record_table_sum(&fdata->lines);
}

static char *format_location(char *at, struct span symbol, uint64_t offset)
{
	at = mempcpy(at, symbol.at, span_length(symbol));
	*at++ = ' ';
	at = format_hex(at, offset, 1);
	*at++ = ' ';
	return at;
}

void fdata_format_line(struct buffer *text, const struct record *line, const void *fdata)
{
	const struct span *symbols = ((const struct fdata *)fdata)->symbols.texts.items;
	struct span from = symbols[line->from_module], to = symbols[line->to_module];
	char *at =
		buffer_reserve(text, span_length(from) + span_length(to) + (size_t)5 * NUMBER_ROOM);

	at = format_location(at, from, line->from);
	if (line->type != RECORD_IP)
		at = format_location(at, to, line->to);
	if (line->type == RECORD_TRACE) {
		at = format_decimal(at, line->mispredicts);
		*at++ = ' ';
	}
	buffer_commit(text, format_decimal(at, line->count));
}

/* llvm-bolt reads the two headers only in this order, though LLVM's tools write the other. */
void fdata_write_headers(FILE *out, const struct fdata *fdata)
{
	if (fdata->has_samples) {
		fputs("no_lbr", out);
		ARRAY_EACH(event, fdata->events.texts)
			fprintf(out, " %s", event->at);
		fputc('\n', out);
	}
	if (fdata->is_bolted)
		fputs("boltedcollection\n", out);
}

void fdata_write(FILE *out, const struct fdata *fdata)
{
	fdata_write_headers(out, fdata);
	record_table_write(out, &fdata->lines, fdata_format_line, fdata);
}
