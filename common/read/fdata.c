/*
 *	no_lbr cycles:u:             plain samples follow, of these events
 *	boltedcollection             the binary had been rewritten
 *	1 main 2 1 main 9 1 5        a branch: two places, mispredicts, count
 *	1 main 2 7                   a sample: a place, count
 *	4 main 0 4 table 8 3         a load: two places, count
 *
 * A place is a kind (0 to 2, or 3 to 5 in a load), a name and a bare hex offset. In a name, a
 * backslash escapes the next byte. Headers may come again, as they do after cat.
 */
#include "read/fdata.h"

#include "model/module.h"

struct reader {
	struct input *in;
	struct fdata *fdata;
	struct span rest; /* of the line */
	struct buffer symbol;
	uint32_t recent[2]; /* the symbols last seen, newest first */
	uint64_t total;
	bool has_records, total_overflowed;
};

uint32_t fdata_add_symbol(struct fdata *fdata, struct span symbol)
{
	size_t known = fdata->symbols.texts.count;
	uint32_t number = names_add(&fdata->symbols, symbol);

	if (number == known && span_has_nul(symbol))
		die("a name holds a NUL byte: '%s'", printable_span(symbol));
	if (number >= MODULE_LIMIT)
		die("more symbols than the limit of %d", MODULE_LIMIT);
	return number;
}

static noreturn void die_expecting(struct reader *reader, const char *expected)
{
	struct span word = span_take_word(&reader->rest);

	if (span_empty(word))
		die("the line ends where %s should be", expected);
	die("expected %s, not '%s'", expected, printable_span(word));
}

static inline uint64_t take_number(struct reader *reader, bool (*parse)(struct span *, uint64_t *),
				   const char *expected)
{
	struct span rest = reader->rest;
	uint64_t value;

	if (!parse(&rest, &value) || (!span_empty(rest) && !is_blank(*rest.at)))
		die_expecting(reader, expected);
	span_take_blanks(&rest);
	reader->rest = rest;
	return value;
}

/* Up to the first space that is not escaped. */
static struct span take_name(struct span *text)
{
	const char *start = text->at;

	for (;;) {
		struct span piece = span_take_until(text, ' ');
		const char *slashes = piece.end;

		while (slashes > piece.at && slashes[-1] == '\\')
			slashes--;
		if ((piece.end - slashes) % 2 == 0 || piece.end == text->end)
			return (struct span){start, piece.end};
	}
}

static uint32_t take_new_symbol(struct reader *reader)
{
	const char *kind = reader->rest.at++;

	span_take_blanks(&reader->rest);
	struct span name = take_name(&reader->rest), symbol = {kind, name.end};

	if (span_empty(reader->rest))
		die_expecting(reader, span_empty(name) ? "a name" : "a hex offset");
	if (name.at != kind + 2 || kind[1] != ' ') {
		reader->symbol.count = 0;
		buffer_printf(&reader->symbol, "%c ", *kind);
		buffer_put_span(&reader->symbol, name);
		symbol = buffer_span(&reader->symbol);
	}
	return fdata_add_symbol(reader->fdata, symbol);
}

static bool take_known_symbol(struct reader *reader, uint32_t number)
{
	const struct names *symbols = &reader->fdata->symbols;

	if (number >= symbols->texts.count)
		return false;
	struct span symbol = symbols->texts.items[number];
	size_t length = span_length(symbol);

	if (span_length(reader->rest) <= length || reader->rest.at[length] != ' ' ||
	    memcmp(reader->rest.at, symbol.at, length) != 0)
		return false;
	reader->rest.at += length;
	return true;
}

/* A function's lines stand together, so most names need neither scanning nor hashing. */
static uint32_t take_symbol(struct reader *reader)
{
	uint32_t *recent = reader->recent;

	if (!take_known_symbol(reader, recent[0])) {
		uint32_t number =
			take_known_symbol(reader, recent[1]) ? recent[1] : take_new_symbol(reader);

		recent[1] = recent[0];
		recent[0] = number;
	}
	span_take_blanks(&reader->rest);
	return recent[0];
}

static bool at_kind(struct span text, char least)
{
	return span_length(text) >= 2 && *text.at >= least && *text.at <= least + 2 &&
	       is_blank(text.at[1]);
}

static uint64_t take_place(struct reader *reader, bool is_load, uint32_t *symbol)
{
	if (!at_kind(reader->rest, is_load ? '3' : '0'))
		die_expecting(reader, is_load ? "3, 4 or 5 and a name" : "0, 1 or 2 and a name");
	*symbol = take_symbol(reader);
	return take_number(reader, span_take_hex, "a hex offset");
}

static bool at_last_word(struct span text)
{
	return !span_empty(span_take_word(&text)) && span_empty(span_trim(text));
}

static void read_record(struct reader *reader)
{
	bool is_load = at_kind(reader->rest, '3'), has_samples = reader->fdata->has_samples;
	struct record record = {.type = is_load ? RECORD_LOAD : RECORD_TRACE};

	record.from = take_place(reader, is_load, &record.from_module);
	if (!is_load && has_samples) {
		record.type = RECORD_IP;
		record.to_module = record.from_module;
	} else {
		if (!is_load && !at_kind(reader->rest, '0') && at_last_word(reader->rest))
			die("expected a branch with two places, or a no_lbr line before plain samples");
		record.to = take_place(reader, is_load, &record.to_module);
	}
	if (record.type == RECORD_TRACE)
		record.mispredicts = take_number(reader, span_take_decimal, "a mispredict count");
	record.count = take_number(reader, span_take_decimal, "a count");
	if (!span_empty(reader->rest))
		die_expecting(reader, record.type == RECORD_IP ? "the end of a no_lbr sample"
							       : "the end of the line");
	reader->has_records = true;
	reader->total_overflowed |= __builtin_add_overflow(
		reader->total, MAX(record.count, record.mispredicts), &reader->total);
	ledger_add(&reader->fdata->lines, &record);
}

static bool take_header(struct reader *reader, const char *name, bool *flag)
{
	struct span rest = reader->rest;

	if (!span_is(span_take_word(&rest), name))
		return false;
	if (reader->has_records && !*flag)
		die("cannot mix fdata with and without %s: the lines before this one have none",
		    name);
	reader->rest = span_trim(rest);
	*flag = true;
	return true;
}

static bool has_control_bytes(struct span text)
{
	for (const char *at = text.at; at < text.end; at++)
		if ((uint8_t)*at < ' ' && *at != '\t')
			return true;
	return false;
}

static void read_header(struct reader *reader)
{
	struct fdata *fdata = reader->fdata;

	if (take_header(reader, "no_lbr", &fdata->has_samples)) {
		if (has_control_bytes(reader->rest))
			die("expected event names, not '%s'", printable_span(reader->rest));
		while (!span_empty(reader->rest))
			names_add(&fdata->events, span_take_word(&reader->rest));
	} else if (!take_header(reader, "boltedcollection", &fdata->is_bolted)) {
		die_expecting(reader, "a line of fdata");
	} else if (!span_empty(reader->rest)) {
		die_expecting(reader, "the end of the line");
	}
}

static void read_line(void *context, struct span line)
{
	struct reader *reader = context;

	span_take_blanks(&line);
	reader->rest = line;
	if (span_empty(line) || *line.at == '#')
		return;
	/* fdata has no end marker, so this is the only sign that a count has lost digits. */
	if (reader->in->line_was_cut)
		die("the last line has no newline, so the file may have been cut short");
	if (is_digit(*line.at))
		read_record(reader);
	else
		read_header(reader);
}

void fdata_read(struct input *in, struct fdata *fdata)
{
	struct reader reader = {in, fdata};
	struct failure failure;

	fdata->lines.expects_distinct = true;
	bool succeeded = input_each_line(in, read_line, &reader, &failure);

	buffer_release(&reader.symbol);
	if (!succeeded)
		die("%s", failure.message);
	if (!reader.has_records)
		die("%s has no records", in->name);
	/* Sorting would add a third to the time, and only then can a sum overflow. */
	if (reader.total_overflowed)
		ledger_sum(&fdata->lines);
}

void fdata_release(struct fdata *fdata)
{
	names_release(&fdata->events);
	names_release(&fdata->symbols);
	ledger_release(&fdata->lines);
}
