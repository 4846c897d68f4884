#include "fold/fdata_sum.h"

#include "base/output.h"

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
	ledger_take(&sum->lines, &part->lines,
		    (struct translation){weight, .modules = numbers, .module_count = count});
}

void fdata_canonicalize(struct fdata *fdata)
{
	size_t count = fdata->symbols.texts.count;

	free(names_sort(&fdata->events));
	ledger_translate(&fdata->lines,
			 (struct translation){1, .modules = names_sort(&fdata->symbols),
					      .module_count = count});
	ledger_sum(&fdata->lines);
}

/* llvm-bolt reads the two headers only in this order, though LLVM's tools write the other. */
void fdata_write_headers(FILE *out, const char *events, bool is_bolted)
{
	if (events)
		fprintf(out, "no_lbr%s\n", events);
	if (is_bolted)
		fputs("boltedcollection\n", out);
}

static void put_place(struct buffer *text, const struct fdata *fdata, uint32_t symbol,
		      uint64_t offset)
{
	buffer_put_span(text, fdata->symbols.texts.items[symbol]);
	buffer_put_char(text, ' ');
	buffer_put_hex(text, offset, 1);
	buffer_put_char(text, ' ');
}

static void format_line(struct buffer *text, const struct record *line, const void *context)
{
	put_place(text, context, line->from_module, line->from);
	if (line->type != RECORD_IP)
		put_place(text, context, line->to_module, line->to);
	if (line->type == RECORD_TRACE) {
		buffer_put_decimal(text, line->mispredicts);
		buffer_put_char(text, ' ');
	}
	buffer_put_decimal(text, line->count);
}

void fdata_write_sum(FILE *out, const struct fdata *fdata)
{
	struct buffer events = {0};

	ARRAY_EACH(event, fdata->events.texts) {
		buffer_put_char(&events, ' ');
		buffer_put_span(&events, *event);
	}
	fdata_write_headers(out, fdata->has_samples ? buffer_string(&events) : NULL,
			    fdata->is_bolted);
	buffer_release(&events);
	ledger_write(out, &fdata->lines, format_line, fdata);
}
