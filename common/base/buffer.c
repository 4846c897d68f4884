#include "base/buffer.h"

#include <stdarg.h>
#include <stdio.h>

char *format_decimal(char *to, uint64_t value)
{
	size_t digits = 1;

	for (uint64_t rest = value; rest >= 10; rest /= 10)
		digits++;
	for (size_t i = digits; i--; value /= 10)
		to[i] = (char)('0' + value % 10);
	return to + digits;
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
	for (size_t room = 256;;) {
		va_list values;

		va_start(values, format);
		int length = vsnprintf(buffer_reserve(buffer, room), room + 1, format, values);

		va_end(values);
		if (length < 0)
			die("a line of output is too long");
		if ((size_t)length <= room) {
			buffer->count += (size_t)length;
			return;
		}
		room = (size_t)length;
	}
}

void buffer_release(struct buffer *buffer)
{
	ARRAY_RELEASE(*buffer);
}
