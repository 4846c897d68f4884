#include "base/message.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/escape.h"
#include "base/timing.h"

enum {
	QUOTE_LIMIT = 200,
	QUOTE_SLOTS = 8,
};

struct trap {
	jmp_buf landing;
	struct failure *failure;
};

const char *program_name = "pa";
bool quiet;

static _Thread_local struct trap *innermost_trap;

#define FORMAT_MESSAGE(failure, format)                                                  \
	do {                                                                             \
		va_list values;                                                          \
		va_start(values, format);                                                \
		vsnprintf((failure).message, sizeof((failure).message), format, values); \
		va_end(values);                                                          \
	} while (0)

/* One call, so that the tools of a pipe do not mix their lines. */
static void say(const char *kind, const struct failure *text)
{
	progress_clear();
	fprintf(stderr, "%s: %s%s\n", program_name, kind, text->message);
}

void die(const char *format, ...)
{
	struct failure text;

	FORMAT_MESSAGE(text, format);
	if (innermost_trap) {
		*innermost_trap->failure = text;
		longjmp(innermost_trap->landing, 1);
	}
	say("", &text);
	exit(1);
}

void die_usage(const char *format, ...)
{
	struct failure text;

	FORMAT_MESSAGE(text, format);
	progress_clear();
	fprintf(stderr, "%s: %s (see %s --help)\n", program_name, text.message, program_name);
	exit(2);
}

void warning(const char *format, ...)
{
	struct failure text;

	FORMAT_MESSAGE(text, format);
	if (!quiet)
		say("warning: ", &text);
}

void note(const char *format, ...)
{
	struct failure text;

	FORMAT_MESSAGE(text, format);
	if (!quiet)
		say("", &text);
}

bool attempt(void (*work)(void *context), void *context, struct failure *failure)
{
	struct trap *outer = innermost_trap;
	struct trap trap = {.failure = failure};

	if (setjmp(trap.landing)) {
		innermost_trap = outer;
		return false;
	}
	innermost_trap = &trap;
	work(context);
	innermost_trap = outer;
	return true;
}

const char *printable_span(struct span text)
{
	static _Thread_local char slots[QUOTE_SLOTS][QUOTE_LIMIT + sizeof("...")];
	static _Thread_local unsigned next;
	char *slot = slots[next++ % QUOTE_SLOTS];
	struct buffer escaped = {0};

	if (span_length(text) > QUOTE_LIMIT)
		text.end = text.at + QUOTE_LIMIT + 1;
	escape_message(&escaped, text);
	snprintf(slot, sizeof(slots[0]), "%.*s%s", QUOTE_LIMIT, buffer_string(&escaped),
		 escaped.count > QUOTE_LIMIT ? "..." : "");
	buffer_release(&escaped);
	return slot;
}

const char *printable(const char *text)
{
	return printable_span(span_of(text));
}
