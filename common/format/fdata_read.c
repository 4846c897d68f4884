/*
 * A location is a kind (0 to 2, or 3 to 5 in a load), a name and a bare hex offset. In a name, a
 * backslash escapes the next byte. Headers may come again, as they do after cat.
 */
#include "format/fdata.h"

#include "profile/module.h"

struct symbol {
	struct span text;
	uint32_t number;
};

struct reader {
	struct input *in;
	struct fdata *fdata;
	struct buffer squeezed;
	struct symbol source; /* of the last line */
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

static noreturn void die_expecting(struct span rest, const char *expected)
{
	struct span word = span_take_word(&rest);

	if (span_empty(word))
		die("the line ends where %s should be", expected);
	die("expected %s, not '%s'", expected, printable_span(word));
}

/* Like the other steps, takes the blanks that follow too. */
static inline uint64_t take_number(struct span *rest, bool (*parse)(struct span *, uint64_t *),
				   const char *expected)
{
	struct span start = *rest;
	uint64_t value;

	if (!parse(rest, &value) || (!span_empty(*rest) && !is_blank(*rest->at++)))
		die_expecting(start, expected);
	span_take_blanks(rest);
	return value;
}

static inline bool at_kind(struct span text, char least)
{
	return span_length(text) >= 2 && *text.at >= least && *text.at <= least + 2 &&
	       is_blank(text.at[1]);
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

/* Returns where the symbol at the start of `text` ends. */
static const char *look_up(struct reader *reader, struct span text, struct symbol *symbol)
{
	const char *kind = text.at++;

	span_take_blanks(&text);
	struct span name = take_name(&text), whole = {kind, name.end};

	if (span_empty(text))
		die_expecting(text, span_empty(name) ? "a name" : "a hex offset");
	if (name.at != kind + 2 || kind[1] != ' ') {
		reader->squeezed.count = 0;
		buffer_printf(&reader->squeezed, "%c ", *kind);
		buffer_put_span(&reader->squeezed, name);
		whole = buffer_span(&reader->squeezed);
	}
	symbol->number = fdata_add_symbol(reader->fdata, whole);
	symbol->text = reader->fdata->symbols.texts.items[symbol->number];
	return text.at;
}

/* `symbol` starts as a guess. A function's lines stand together, so most names need no hashing. */
static inline __attribute__((always_inline)) uint64_t
take_location(struct reader *reader, struct span *rest, bool is_load, struct symbol *symbol)
{
	size_t length = span_length(symbol->text);

	if (!at_kind(*rest, is_load ? '3' : '0'))
		die_expecting(*rest, is_load ? "3, 4 or 5 and a name" : "0, 1 or 2 and a name");
	if (length && length < span_length(*rest) && rest->at[length] == ' ' &&
	    !memcmp(rest->at, symbol->text.at, length))
		rest->at += length + 1;
	else
		rest->at = look_up(reader, *rest, symbol);
	span_take_blanks(rest);
	return take_number(rest, span_take_hex, "a hex offset");
}

static bool at_last_word(struct span text)
{
	return !span_empty(span_take_word(&text)) && span_empty(span_trim(text));
}

static void read_record(struct reader *reader, struct span rest)
{
	bool is_load = at_kind(rest, '3');
	struct record record = {.type = is_load ? RECORD_LOAD : RECORD_TRACE};

	record.from = take_location(reader, &rest, is_load, &reader->source);
	struct symbol target = reader->source;

	if (!is_load && reader->fdata->has_samples)
		record.type = RECORD_IP;
	else if (!is_load && !at_kind(rest, '0') && at_last_word(rest))
		die("expected a branch with two places, or a no_lbr line before plain samples");
	else
		record.to = take_location(reader, &rest, is_load, &target);
	record.from_module = reader->source.number;
	record.to_module = target.number;
	if (record.type == RECORD_TRACE)
		record.mispredicts = take_number(&rest, span_take_decimal, "a mispredict count");
	record.count = take_number(&rest, span_take_decimal, "a count");
	if (!span_empty(rest))
		die_expecting(rest, record.type == RECORD_IP ? "the end of a no_lbr sample"
							     : "the end of the line");
	reader->has_records = true;
	reader->total_overflowed |= __builtin_add_overflow(
		reader->total, MAX(record.count, record.mispredicts), &reader->total);
	record_table_add(&reader->fdata->lines, &record);
}

static bool has_control_bytes(struct span text)
{
	for (const char *at = text.at; at < text.end; at++)
		if ((uint8_t)*at < ' ' && *at != '\t')
			return true;
	return false;
}

static void note_header(const struct reader *reader, const char *name, bool *flag)
{
	if (reader->has_records && !*flag)
		die("cannot mix fdata with and without %s: the lines before this one have none",
		    name);
	*flag = true;
}

static void read_header(struct reader *reader, struct span line)
{
	struct fdata *fdata = reader->fdata;
	struct span rest = span_trim(line), word = span_take_word(&rest);

	if (span_is(word, "no_lbr") || span_is(word, "no_brstack")) {
		note_header(reader, "no_lbr", &fdata->has_samples);
		if (has_control_bytes(rest))
			die("expected event names, not '%s'", printable_span(rest));
		while (!span_empty(rest))
			names_add(&fdata->events, span_take_word(&rest));
	} else if (span_is(word, "boltedcollection")) {
		note_header(reader, "boltedcollection", &fdata->is_bolted);
		if (!span_empty(rest))
			die_expecting(rest, "the end of the line");
	} else {
		die_expecting(line, "a line of fdata");
	}
}

static void read_line(void *context, struct span line)
{
	struct reader *reader = context;

	span_take_blanks(&line);
	if (span_empty(line) || *line.at == '#')
		return;
	input_require_whole_line(reader->in);
	if (is_digit(*line.at))
		read_record(reader, line);
	else
		read_header(reader, line);
}

static void release_reader(void *reader)
{
	buffer_release(&((struct reader *)reader)->squeezed);
}

void fdata_read(struct input *in, struct fdata *fdata)
{
	struct reader reader = {.in = in, .fdata = fdata};

	fdata->lines.expects_distinct = true;
	input_each_line(in, read_line, release_reader, &reader);
	if (!reader.has_records)
		die("%s has no records", in->name);
	/* Sorting would add a third to the time, and only then can a sum overflow. */
	if (reader.total_overflowed)
		record_table_sum(&fdata->lines);
}

void fdata_release(struct fdata *fdata)
{
	names_release(&fdata->events);
	names_release(&fdata->symbols);
	record_table_release(&fdata->lines);
}
