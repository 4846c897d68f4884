/* A piece of text that is parsed in place. The span_take functions consume its front. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct span {
	const char *at, *end;
};

/* Each byte's value as a hex digit, or 0xff. */
extern const uint8_t hex_values[256];

static inline struct span span_of(const char *text)
{
	return (struct span){text, text + strlen(text)};
}

static inline size_t span_length(struct span text)
{
	return (size_t)(text.end - text.at);
}

static inline bool span_empty(struct span text)
{
	return text.at == text.end;
}

static inline bool span_equal(struct span a, struct span b)
{
	return span_length(a) == span_length(b) &&
	       (span_empty(a) || !memcmp(a.at, b.at, span_length(a)));
}

/* A word from a table is short, and calls of strlen and memcmp would cost more than this loop. */
static inline bool span_is(struct span text, const char *word)
{
	if (__builtin_constant_p(strlen(word)))
		return span_equal(text, span_of(word));
	for (; text.at < text.end && *word && *text.at == *word; word++)
		text.at++;
	return span_empty(text) && !*word;
}

static inline bool span_starts(struct span text, const char *prefix)
{
	return span_length(text) >= strlen(prefix) && !memcmp(text.at, prefix, strlen(prefix));
}

static inline bool span_ends(struct span text, const char *suffix)
{
	return span_length(text) >= strlen(suffix) &&
	       !memcmp(text.end - strlen(suffix), suffix, strlen(suffix));
}

static inline const char *span_find(struct span text, const char *part)
{
	if (span_length(text) < strlen(part) || span_empty(text))
		return NULL;
	if (strlen(part) == 1)
		return memchr(text.at, *part, span_length(text));
	return memmem(text.at, span_length(text), part, strlen(part));
}

static inline bool span_has_nul(struct span text)
{
	return !span_empty(text) && memchr(text.at, '\0', span_length(text));
}

/* True of empty text too. */
static inline bool span_has_only(struct span text, const char *bytes)
{
	for (const char *at = text.at; at < text.end; at++)
		if (!*at || !strchr(bytes, *at))
			return false;
	return true;
}

static inline bool span_take(struct span *text, const char *prefix)
{
	if (!span_starts(*text, prefix))
		return false;
	text->at += strlen(prefix);
	return true;
}

static inline bool span_drop_suffix(struct span *text, const char *suffix)
{
	if (!span_ends(*text, suffix))
		return false;
	text->end -= strlen(suffix);
	return true;
}

static inline bool is_blank(char byte)
{
	return byte <= ' ' && (byte == ' ' || byte == '\t');
}

static inline bool is_digit(char byte)
{
	return byte >= '0' && byte <= '9';
}

static inline void span_take_blanks(struct span *text)
{
	while (text->at < text->end && is_blank(*text->at))
		text->at++;
}

static inline struct span span_trim(struct span text)
{
	span_take_blanks(&text);
	while (text.at < text.end && is_blank(text.end[-1]))
		text.end--;
	return text;
}

/* The next word between blanks; empty at the end. */
static inline struct span span_take_word(struct span *text)
{
	span_take_blanks(text);
	const char *start = text->at, *at = start;

	while (at < text->end && !is_blank(*at))
		at++;
	text->at = at;
	return (struct span){start, at};
}

/* The text up to `separator`, which is consumed too; all of it when there is none. */
static inline struct span span_take_until(struct span *text, char separator)
{
	struct span field = *text;
	const char *found =
		span_empty(field) ? NULL : memchr(field.at, separator, span_length(field));

	if (found)
		field.end = found;
	text->at = found ? found + 1 : text->end;
	return field;
}

/* The next line, without its LF or CRLF. */
static inline struct span span_take_line(struct span *text)
{
	struct span line = span_take_until(text, '\n');

	while (line.at < line.end && line.end[-1] == '\r')
		line.end--;
	return line;
}

/* Bare hex digits. Like the other number parsers, fails on no digits and on overflow. */
static inline bool span_take_hex(struct span *text, uint64_t *value)
{
	const char *at = text->at;
	uint64_t sum = 0, digit;

	for (; at < text->end && (digit = hex_values[(uint8_t)*at]) < 16; at++) {
		if (sum >> 60)
			return false;
		sum = sum << 4 | digit;
	}
	if (at == text->at)
		return false;
	text->at = at;
	*value = sum;
	return true;
}

static inline bool span_take_decimal(struct span *text, uint64_t *value)
{
	const char *at = text->at;
	uint64_t sum = 0;

	for (; at < text->end && is_digit(*at); at++)
		if (__builtin_mul_overflow(sum, 10, &sum) ||
		    __builtin_add_overflow(sum, *at - '0', &sum))
			return false;
	if (at == text->at)
		return false;
	text->at = at;
	*value = sum;
	return true;
}

/* These take a whole word. */
static inline bool span_to_hex(struct span word, uint64_t *value)
{
	return span_take_hex(&word, value) && span_empty(word);
}

static inline bool span_to_decimal(struct span word, uint64_t *value)
{
	return span_take_decimal(&word, value) && span_empty(word);
}

/* What follows the last slash. */
struct span span_base_name(struct span path);
