/* Threads. A die() on any of them is raised in the caller once all have returned. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

extern uint64_t jobs_wanted; /* -j; 0 for every core */

/* How many threads a parallel call made from here may use: 1 inside another such call. */
unsigned parallel_width(void);

/* Runs `work` once on each of `width` threads, numbered from 0. */
void parallel_run(unsigned width, void (*work)(void *context, unsigned thread), void *context);

/* Runs `work` for each index below `count`, handing them out in order to parallel_width() threads.
 */
void parallel_for(size_t count, void (*work)(void *context, size_t index, unsigned thread),
		  void *context);
/* The same on at most `width` threads. */
void parallel_for_on(unsigned width, size_t count,
		     void (*work)(void *context, size_t index, unsigned thread), void *context);

/* Lets threads through a section one at a time, in the order of their tickets, counted from 0. */
struct turnstile {
	pthread_mutex_t lock;
	pthread_cond_t moved;
	_Atomic uint64_t turn;
};

#define TURNSTILE_INIT                                                 \
	{                                                              \
		PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, 0 \
	}

void turnstile_enter(struct turnstile *gate, uint64_t ticket);
void turnstile_leave(struct turnstile *gate);
