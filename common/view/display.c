#include "view/display.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include "base/cli.h"
#include "base/escape.h"

struct figure figure_count(uint64_t count)
{
	struct figure figure = {""};
	char digits[FORMAT_ROOM], *to = figure.text;
	const char *end = format_decimal(digits, count);

	for (const char *at = digits; at < end; at++) {
		if (at > digits && (end - at) % 3 == 0)
			*to++ = ',';
		*to++ = *at;
	}
	return figure;
}

struct figure figure_size(uint64_t bytes)
{
	static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
	struct figure figure;
	int unit = (63 - __builtin_clzll(bytes | 1)) / 10;
	double size = (double)bytes / (double)(UINT64_C(1) << 10 * unit);
	int decimals = size < 100 && size > (double)(unsigned)size;

	snprintf(figure.text, sizeof(figure.text), "%.*f %s", decimals, size, units[unit]);
	return figure;
}

struct figure figure_percent(double share)
{
	struct figure figure = {"<0.1%"};

	if (share <= 0 || share >= 0.05)
		snprintf(figure.text, sizeof(figure.text), "%.1f%%", share);
	return figure;
}

void set_row_count(void *target, const char *value)
{
	cli_set_count(target, value);
	if (!*(uint64_t *)target)
		cli_reject(value, "a number above 0");
}

static bool is_set(const char *variable, const char *value)
{
	const char *found = getenv(variable);

	return found && *found && (!value || !strcmp(found, value));
}

struct terminal terminal_of(FILE *out)
{
	struct terminal terminal = {.columns = 100, .bold = "", .faint = "", .plain = ""};
	const char *wish = getenv("COLUMNS");
	struct winsize window;
	uint64_t columns;

	if (wish && span_to_decimal(span_of(wish), &columns) && columns)
		terminal.columns = (unsigned)MIN(columns, 1 << 16);
	else if (!ioctl(fileno(out), TIOCGWINSZ, &window) && window.ws_col)
		terminal.columns = window.ws_col;
	terminal.columns = MAX(terminal.columns, 60);
	if (isatty(fileno(out)) && !is_set("NO_COLOR", NULL) && !is_set("TERM", "dumb"))
		terminal = (struct terminal){true, terminal.columns, "\33[1m", "\33[2m", "\33[0m"};
	return terminal;
}

void json_put_escaped(struct buffer *out, struct span text)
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

void xml_put_escaped(struct buffer *out, struct span text)
{
	for (const char *at = text.at; at < text.end; at++) {
		if (strchr("<>&\"'", *at))
			buffer_printf(out, "&#%d;", *at);
		else
			buffer_put_char(out, *at);
	}
}

static void put_through(struct buffer *out, const char *text,
			void (*put)(struct buffer *out, struct span text))
{
	struct buffer escaped = {0};

	escape_message(&escaped, span_of(text));
	put(out, buffer_span(&escaped));
	buffer_release(&escaped);
}

void json_put(struct buffer *out, const char *text)
{
	put_through(out, text, json_put_escaped);
}

void xml_put(struct buffer *out, const char *text)
{
	put_through(out, text, xml_put_escaped);
}
