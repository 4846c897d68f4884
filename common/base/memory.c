#include "base/memory.h"

#include <stdarg.h>
#include <stdio.h>
#include <sys/mman.h>

enum {
	HUGE_PAGE = 2 << 20,
	SMALL_PAGE = 4096,
};

static void *checked(void *allocation)
{
	if (!allocation)
		die_system("out of memory");
	return allocation;
}

void *xmalloc(size_t size)
{
	return checked(malloc(MAX(size, 1)));
}

void *xcalloc(size_t count, size_t size)
{
	return checked(calloc(MAX(count, 1), MAX(size, 1)));
}

void *xreallocarray(void *items, size_t count, size_t size)
{
	return checked(reallocarray(items, MAX(count, 1), MAX(size, 1)));
}

char *xstrdup(const char *text)
{
	return checked(strdup(text));
}

char *xspandup(struct span text)
{
	return checked(strndup(span_empty(text) ? "" : text.at, span_length(text)));
}

char *xasprintf(const char *format, ...)
{
	va_list values;
	char *text;

	va_start(values, format);
	int length = vasprintf(&text, format, values);

	va_end(values);
	return checked(length < 0 ? NULL : text);
}

void memory_prefer_huge(void *start, size_t size)
{
	size_t before = (uintptr_t)start % SMALL_PAGE;

	/* Whole pages on both sides keep malloc's mapping in one piece, so realloc can move it. */
	if (size >= 2 * (size_t)HUGE_PAGE)
		madvise((char *)start - before, size + before, MADV_HUGEPAGE);
}

void *array_grow(void *items, size_t *capacity, size_t needed, size_t item_size)
{
	/* Trees have arrays by the million, most of them with an item or two. */
	size_t grown = MAX(MAX(needed, 32 / item_size), 2 * *capacity);

	items = xreallocarray(items, grown, item_size);
	memory_prefer_huge(items, grown * item_size);
	*capacity = grown;
	return items;
}
