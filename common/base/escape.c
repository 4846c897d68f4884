#include "base/escape.h"

enum spaces {
	SPACES_KEPT,
	SPACES_SINGLE,
	SPACES_ESCAPED,
};

/* The length of the well-formed, printable UTF-8 sequence at the front, or 0. */
static size_t multibyte_length(struct span text)
{
	static const uint32_t least[] = {[2] = 0xa0, [3] = 0x800, [4] = 0x10000};
	uint8_t lead = (uint8_t)*text.at;
	size_t length = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2;
	uint32_t point = lead & (0x7fU >> length);

	if (lead < 0xc2 || lead > 0xf4 || length > span_length(text))
		return 0;
	for (size_t i = 1; i < length; i++) {
		if ((text.at[i] & 0xc0) != 0x80)
			return 0;
		point = point << 6 | (text.at[i] & 0x3f);
	}
	bool no_character = (point >= 0xd800 && point < 0xe000) || point == 0xfffe ||
			    point == 0xffff || point > 0x10ffff;

	return point < least[length] || no_character ? 0 : length;
}

/* How many bytes at `at` can stand as they are. */
static size_t plain_length(struct span text, const char *at, enum spaces spaces)
{
	if (*at == ' ' && spaces == SPACES_SINGLE)
		return at > text.at && at + 1 < text.end && at[-1] != ' ';
	if (*at == ' ')
		return spaces == SPACES_KEPT;
	if ((uint8_t)*at >= 0x80)
		return multibyte_length((struct span){at, text.end});
	return *at > ' ' && *at != '\\' && *at != 0x7f;
}

static void escape(struct buffer *out, struct span text, enum spaces spaces)
{
	char *to = buffer_reserve(out, 4 * span_length(text) + NUMBER_ROOM);

	for (const char *at = text.at; at < text.end;) {
		size_t length = plain_length(text, at, spaces);

		if (!length)
			to = format_hex(mempcpy(to, "\\x", 2), (uint8_t)*at++, 2);
		while (length--)
			*to++ = *at++;
	}
	buffer_commit(out, to);
}

void escape_message(struct buffer *out, struct span text)
{
	escape(out, text, SPACES_KEPT);
}

void escape_line(struct buffer *out, struct span text)
{
	escape(out, text, SPACES_SINGLE);
}

void escape_word(struct buffer *out, struct span text)
{
	/* Alone, it would start an annotation. */
	if (span_take(&text, "#"))
		buffer_put(out, span_empty(text) ? "\\x23" : "#");
	escape(out, text, SPACES_ESCAPED);
}

void escape_shell(struct buffer *out, struct span text)
{
	if (span_empty(text))
		buffer_put(out, "''");
	for (size_t length; !span_empty(text); text.at += MAX(length, 1)) {
		length = plain_length(text, text.at, SPACES_KEPT);
		if (!length) {
			buffer_printf(out, "$'\\x%02x'", (uint8_t)*text.at);
			continue;
		}
		if (strchr(" !\"#$&'()*;<>?[]^`{|}~", *text.at))
			buffer_put_char(out, '\\');
		buffer_put_span(out, (struct span){text.at, text.at + length});
	}
}

char *unescape(char *out, struct span text)
{
	while (!span_empty(text)) {
		uint64_t byte = (uint8_t)*text.at++;

		if (byte == '\\') {
			if (span_length(text) < 3 || *text.at != 'x' ||
			    !span_to_hex((struct span){text.at + 1, text.at + 3}, &byte))
				return NULL;
			text.at += 3;
		}

		*out++ = (char)byte;
	}
	return out;
}
