/* Messages on stderr, and the ways in which a tool gives up. */
#pragma once

#include <stdbool.h>
#include <stdnoreturn.h>

#include "base/span.h"

#define PRINTF_LIKE(position) __attribute__((format(printf, position, (position) + 1)))

extern const char *program_name;
extern bool quiet; /* -q: no warnings, notes or progress */

/* Bad data or I/O: exits with status 1, or returns false from the innermost attempt(). */
noreturn void die(const char *format, ...) PRINTF_LIKE(1);
/* A bad command line: exits with status 2. */
noreturn void die_usage(const char *format, ...) PRINTF_LIKE(1);
void warning(const char *format, ...) PRINTF_LIKE(1);
void note(const char *format, ...) PRINTF_LIKE(1);

struct failure {
	char message[2048];
};

/*
 * Runs `work`. If it dies, returns false with the message instead of exiting. Nothing is
 * unwound, so whatever `work` allocates should be reachable from `context`.
 */
bool attempt(void (*work)(void *context), void *context, struct failure *failure);

/* Users' text, escaped and shortened for a message. Good until eight more calls in this thread. */
const char *printable(const char *text);
const char *printable_span(struct span text);

static inline const char *plural(uint64_t count)
{
	return count == 1 ? "" : "s";
}
