/*
 * The recorder works on the core of the thread that it has paused. A virtual machine's host gives
 * an idle core to others, and the thread would then run slowly for many times the pause.
 */
#pragma once

#include <sched.h>
#include <stdbool.h>

struct core_loan {
	cpu_set_t allowed;
	int core;
	bool is_taken;
};

/* Moves the calling thread to `core`, if that is one of several that it may use. */
void core_borrow(struct core_loan *loan, int core);
/* Moves it off again, so that the paused thread wakes where its caches are. */
void core_return(struct core_loan *loan);
