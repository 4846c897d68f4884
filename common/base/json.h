/* Writes JSON that is also safe inside <script>. In a list, a value's `key` is NULL. */
#pragma once

#include "base/buffer.h"

/* It starts zeroed, but for `is_spaced`. */
struct json {
	struct buffer text;
	bool is_spaced; /* a space follows each comma and colon */
	bool needs_comma;
	const char *line_break;
};

/* `bracket` is one of {[ and of }]. */
void json_open(struct json *json, const char *key, char bracket);
void json_close(struct json *json, char bracket);
/* Puts a newline and its indent before whatever comes next. */
void json_break(struct json *json, const char *line_break);

/* Any bytes, escaped as for a message; NULL is null. */
void json_string(struct json *json, const char *key, const char *text);
/* Text that base/escape.h has escaped already. */
void json_escaped(struct json *json, const char *key, struct span text);
void json_count(struct json *json, const char *key, uint64_t count);
/* To four decimals. */
void json_real(struct json *json, const char *key, double value);
/* Starts a value that the caller prints into the returned text. */
struct buffer *json_value(struct json *json, const char *key);
