/*
 * Writes on a thread of its own. A traced program waits for its tracer at every signal and fork,
 * so the tracer must never wait for a slow disk or a full pipe.
 */
#pragma once

#include <pthread.h>
#include <stdio.h>

#include "base/buffer.h"

struct outlet {
	struct buffer pending; /* the caller adds to this */
	uint64_t handed_over_at, cpu_time_taken;
	FILE *out;
	pthread_t thread;
	pthread_mutex_t lock;
	pthread_cond_t changed;
	struct buffer outgoing;
	bool is_busy, is_closing;
	_Atomic bool has_failed;
	bool pipe_was_closed;
	struct failure failure;
};

/* The caller has SIGPIPE blocked. */
void outlet_open(struct outlet *outlet, FILE *out);
/* Hands over what is pending, if that is much or old and the thread is free. */
void outlet_offer(struct outlet *outlet, uint64_t now);
/* So much is pending that nothing should be added that can be left out. */
bool outlet_is_backed_up(const struct outlet *outlet);
/* The CPU time that writing has taken since the last call. */
uint64_t outlet_take_cpu_time(struct outlet *outlet);
/* Writes the rest. Dies if any write has failed. */
void outlet_close(struct outlet *outlet);
