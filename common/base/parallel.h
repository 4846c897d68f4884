/* Threads. A die() on any of them is raised in the caller once all have returned. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* How many threads the process uses. 0, as at first, is one for each core. */
void parallel_set_jobs(unsigned count);

/* How many threads a parallel call made from here may use: 1 inside another such call. */
unsigned parallel_width(void);

/* Runs `work` for each index below `count`, handed out in order to parallel_width() threads. */
void parallel_for(size_t count, void (*work)(void *context, size_t index, unsigned thread),
		  void *context);
/* The same on at most `width` threads. */
void parallel_for_on(unsigned width, size_t count,
		     void (*work)(void *context, size_t index, unsigned thread), void *context);

/* The same for work too small to hand out singly: it gets up to `step` indexes at once. */
void parallel_ranges(size_t count, size_t step,
		     void (*work)(void *context, size_t first, size_t end, unsigned thread),
		     void *context);

/* Runs `work` under the lock, which does not stay with a thread that dies. */
void with_lock(pthread_mutex_t *lock, void (*work)(void *context), void *context);

/*
 * Work that is wanted later, and fills the time in which others use only one core. Its parallel
 * calls pause while any other is running.
 */
struct aside;
/* NULL if there is no thread to spare. The caller then does the work when it is wanted. */
struct aside *aside_start(void (*work)(void *context), void *context);
/* Waits for it, frees it and raises its failure. Does nothing for NULL, or inside the work. */
void aside_finish(struct aside **started);

/* Lets threads through a section one at a time, in the order of their tickets, counted from 0. */
struct ordered_section {
	pthread_mutex_t lock;
	pthread_cond_t moved;
	_Atomic uint64_t turn;
};

#define ORDERED_SECTION_INIT                                           \
	{                                                              \
		PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, 0 \
	}

void ordered_section_enter(struct ordered_section *gate, uint64_t ticket);
void ordered_section_leave(struct ordered_section *gate);
