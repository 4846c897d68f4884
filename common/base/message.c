#include "base/message.h"

#include <errno.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/escape.h"
#include "base/io/descriptor.h"
#include "base/timing.h"

enum {
	QUOTE_LIMIT = 200,
	QUOTE_SLOTS = 8,
};

/* It either stops failures, in `failure`, or has them amended as they pass. */
struct trap {
	jmp_buf landing;
	struct failure *failure;
	bool stops_any_kind; /* and not only bad data */
	void (*amend)(struct failure *failure);
	struct trap *outer;
};

const char *program_name = "pa";
static bool is_silent;

static _Thread_local struct trap *innermost_trap;

/* Declares the failure `name`, with the message that `format` and the values after it give. */
#define FORMAT_MESSAGE(name, of_kind, format)                              \
	struct failure name = {.kind = (of_kind)};                         \
	va_list values;                                                    \
	va_start(values, format);                                          \
	vsnprintf((name).message, sizeof((name).message), format, values); \
	va_end(values)

void messages_silence(void)
{
	is_silent = true;
}

bool messages_are_silent(void)
{
	return is_silent;
}

/* One write, so that the tools of a pipe do not mix their lines. */
static void say(const char *label, const struct failure *text)
{
	char line[sizeof(text->message) + 128];

	progress_clear();
	if (text->kind == FAILURE_USAGE)
		snprintf(line, sizeof(line), "%s: %s (see %s --help)\n", program_name,
			 text->message, program_name);
	else
		snprintf(line, sizeof(line), "%s: %s%s\n", program_name, label, text->message);
	descriptor_write(STDERR_FILENO, line, strlen(line));
}

void warning(const char *format, ...)
{
	FORMAT_MESSAGE(text, FAILURE_DATA, format);
	if (!is_silent)
		say("warning: ", &text);
}

void note(const char *format, ...)
{
	FORMAT_MESSAGE(text, FAILURE_DATA, format);
	if (!is_silent)
		say("", &text);
}

void failure_raise(const struct failure *failure)
{
	struct failure raised = *failure;

	for (struct trap *trap = innermost_trap; trap; trap = trap->outer) {
		if (trap->amend) {
			trap->amend(&raised);
		} else if (trap->stops_any_kind || raised.kind == FAILURE_DATA) {
			*trap->failure = raised;
			longjmp(trap->landing, 1);
		}
	}
	say("", &raised);
	exit(raised.kind == FAILURE_USAGE ? 2 : 1);
}

void die(const char *format, ...)
{
	FORMAT_MESSAGE(failure, FAILURE_DATA, format);
	failure_raise(&failure);
}

void die_system(const char *format, ...)
{
	FORMAT_MESSAGE(failure, FAILURE_SYSTEM, format);
	failure_raise(&failure);
}

void die_errno(const char *format, ...)
{
	int error = errno;
	bool is_bad_path = error == ENOENT || error == ENOTDIR || error == EISDIR ||
			   error == ELOOP || error == ENAMETOOLONG || error == EACCES ||
			   error == EPERM || error == ENXIO;

	FORMAT_MESSAGE(text, FAILURE_DATA, format);
	if (is_bad_path)
		die("%s: %s", text.message, strerror(error));
	die_system("%s: %s", text.message, strerror(error));
}

void die_usage(const char *format, ...)
{
	FORMAT_MESSAGE(failure, FAILURE_USAGE, format);
	failure_raise(&failure);
}

void complain(bool is_fatal, const char *format, ...)
{
	FORMAT_MESSAGE(text, FAILURE_DATA, format);
	(is_fatal ? die : warning)("%s", text.message);
}

void failure_set(struct failure *failure, const char *format, ...)
{
	FORMAT_MESSAGE(described, FAILURE_DATA, format);
	*failure = described;
}

void failure_prefix(struct failure *failure, const char *format, ...)
{
	FORMAT_MESSAGE(place, FAILURE_DATA, format);
	if (failure->kind == FAILURE_DATA)
		failure_set(failure, "%s: %s", place.message, failure->message);
}

static bool run_trapped(void (*work)(void *context), void *context, struct trap *trap)
{
	trap->outer = innermost_trap;
	if (setjmp(trap->landing)) {
		innermost_trap = trap->outer;
		return false;
	}
	innermost_trap = trap;
	work(context);
	innermost_trap = trap->outer;
	return true;
}

bool intercept(void (*work)(void *context), void *context, struct failure *failure)
{
	struct trap trap = {.failure = failure, .stops_any_kind = true};

	return run_trapped(work, context, &trap);
}

bool attempt(void (*work)(void *context), void *context, struct failure *failure)
{
	struct trap trap = {.failure = failure};

	return run_trapped(work, context, &trap);
}

void with_amendment(void (*work)(void *context), void (*amend)(struct failure *failure),
		    void *context)
{
	run_trapped(work, context, &(struct trap){.amend = amend});
}

void with_clean_up(void (*work)(void *context), void (*clean_up)(void *context), void *context)
{
	struct failure failure;
	bool succeeded = intercept(work, context, &failure);

	clean_up(context);
	if (!succeeded)
		failure_raise(&failure);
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
