#include "view/display.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include "base/escape.h"
#include "base/io/output.h"

struct figure figure_count(uint64_t count)
{
	struct figure figure = {""};
	char digits[NUMBER_ROOM], *to = figure.text;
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
	else if (!ioctl(output_descriptor(out), TIOCGWINSZ, &window) && window.ws_col)
		terminal.columns = window.ws_col;
	terminal.columns = MAX(terminal.columns, 60);
	if (isatty(output_descriptor(out)) && !is_set("NO_COLOR", NULL) && !is_set("TERM", "dumb"))
		terminal = (struct terminal){.colour = true,
					     .columns = terminal.columns,
					     .bold = "\33[1m",
					     .faint = "\33[2m",
					     .plain = "\33[0m"};
	return terminal;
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

void xml_put(struct buffer *out, const char *text)
{
	struct buffer escaped = {0};

	escape_message(&escaped, span_of(text));
	xml_put_escaped(out, buffer_span(&escaped));
	buffer_release(&escaped);
}
