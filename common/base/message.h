/* Messages on stderr, and the ways in which a tool gives up. */
#pragma once

#include <stdbool.h>
#include <stdnoreturn.h>

#include "base/span.h"

#define PRINTF_LIKE(position) __attribute__((format(printf, position, (position) + 1)))

extern const char *program_name;

/* -q: no warnings, notes or progress from now on. */
void messages_silence(void);
bool messages_are_silent(void);

void warning(const char *format, ...) PRINTF_LIKE(1);
void note(const char *format, ...) PRINTF_LIKE(1);

/* Bad data: exits with status 1, unless attempt() catches it. */
noreturn void die(const char *format, ...) PRINTF_LIKE(1);
/* The machine has failed, or an output has: exits with status 1, and no input is to blame. */
noreturn void die_system(const char *format, ...) PRINTF_LIKE(1);
/* An input cannot be read. Appends errno's text; errno also tells which of those two it is. */
noreturn void die_errno(const char *format, ...) PRINTF_LIKE(1);
/* A bad command line: exits with status 2. */
noreturn void die_usage(const char *format, ...) PRINTF_LIKE(1);
/* Doubtful data: die() if `is_fatal`, and else warning(). */
void complain(bool is_fatal, const char *format, ...) PRINTF_LIKE(2);

enum failure_kind {
	FAILURE_DATA,
	FAILURE_SYSTEM,
	FAILURE_USAGE,
};

struct failure {
	enum failure_kind kind;
	char message[2048];
};

/* Describes bad data, without raising it. */
void failure_set(struct failure *failure, const char *format, ...) PRINTF_LIKE(2);
/* Says where bad data is, in front of the message. Other failures are not the place's fault. */
void failure_prefix(struct failure *failure, const char *format, ...) PRINTF_LIKE(2);
noreturn void failure_raise(const struct failure *failure);

/*
 * Runs `work`, and returns false if it dies of bad data. Other failures pass through. Nothing is
 * unwound, so whatever `work` allocates should be reachable from `context`.
 */
bool attempt(void (*work)(void *context), void *context, struct failure *failure);
/* Stops a failure of any kind, for a caller that will raise it later or on another thread. */
bool intercept(void (*work)(void *context), void *context, struct failure *failure);
/* Runs `work`, and lets `amend` reword its failure, which then goes on. */
void with_amendment(void (*work)(void *context), void (*amend)(struct failure *failure),
		    void *context);
/* Runs `work` and then `clean_up`, even if `work` dies. */
void with_clean_up(void (*work)(void *context), void (*clean_up)(void *context), void *context);

/* Users' text, escaped and shortened for a message. Good until eight more calls in this thread. */
const char *printable(const char *text);
const char *printable_span(struct span text);

static inline const char *plural(uint64_t count)
{
	return count == 1 ? "" : "s";
}
