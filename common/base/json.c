#include "base/json.h"

#include "base/escape.h"

static void put_quoted(struct buffer *out, struct span text)
{
	buffer_put_char(out, '"');
	for (const char *at = text.at; at < text.end; at++) {
		if (*at == '"' || *at == '\\')
			buffer_put_char(out, '\\');
		if (*at == '<')
			buffer_put(out, "\\u003c");
		else
			buffer_put_char(out, *at);
	}
	buffer_put_char(out, '"');
}

static void put_string(struct buffer *out, const char *text)
{
	struct buffer escaped = {0};

	escape_message(&escaped, span_of(text));
	put_quoted(out, buffer_span(&escaped));
	buffer_release(&escaped);
}

static void put_gap(struct json *json, const char *usual)
{
	buffer_put(&json->text, json->line_break ? json->line_break : usual);
	json->line_break = NULL;
}

void json_break(struct json *json, const char *line_break)
{
	json->line_break = line_break;
}

struct buffer *json_value(struct json *json, const char *key)
{
	buffer_put(&json->text, json->needs_comma ? "," : "");
	put_gap(json, json->needs_comma && json->is_spaced ? " " : "");
	json->needs_comma = true;
	if (key) {
		put_string(&json->text, key);
		buffer_put(&json->text, json->is_spaced ? ": " : ":");
	}
	return &json->text;
}

void json_open(struct json *json, const char *key, char bracket)
{
	buffer_put_char(json_value(json, key), bracket);
	json->needs_comma = false;
}

void json_close(struct json *json, char bracket)
{
	put_gap(json, "");
	buffer_put_char(&json->text, bracket);
	json->needs_comma = true;
}

void json_string(struct json *json, const char *key, const char *text)
{
	if (text)
		put_string(json_value(json, key), text);
	else
		buffer_put(json_value(json, key), "null");
}

void json_escaped(struct json *json, const char *key, struct span text)
{
	put_quoted(json_value(json, key), text);
}

void json_count(struct json *json, const char *key, uint64_t count)
{
	buffer_put_decimal(json_value(json, key), count);
}

void json_real(struct json *json, const char *key, double value)
{
	buffer_printf(json_value(json, key), "%.4f", value);
}
