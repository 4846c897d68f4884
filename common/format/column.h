/* The kinds of column that counted records and streams share. Each reader dies, naming `what`. */
#pragma once

#include "base/buffer.h"
#include "base/build_id.h"

static inline noreturn void die_of_column(const char *what, struct span word)
{
	if (span_empty(word))
		die("the line ends where its %s should be", what);
	die("bad %s '%s'", what, printable_span(word));
}

static inline uint64_t column_decimal(struct span word, const char *what)
{
	uint64_t value;

	if (!span_to_decimal(word, &value))
		die_of_column(what, word);
	return value;
}

static inline uint64_t column_hex(struct span word, const char *what)
{
	struct span digits = word;
	uint64_t value;

	if (!span_take(&digits, "0x") || !span_to_hex(digits, &value))
		die_of_column(what, word);
	return value;
}

static inline struct build_id column_build_id(struct span word)
{
	struct build_id id;

	if (!build_id_parse(word, &id))
		die_of_column("build id", word);
	return id;
}

/* "-" stands for no text, so a real one is escaped. */
static inline void column_put_text(struct buffer *text, struct span value,
				   void (*escape)(struct buffer *out, struct span text))
{
	if (span_empty(value))
		buffer_put_char(text, '-');
	else if (span_is(value, "-"))
		buffer_put(text, "\\x2d");
	else
		escape(text, value);
}
