/* How long to wait between samples, so that they slow the program by the share that was asked. */
#pragma once

#include <stdint.h>

struct pace {
	double run_per_cost; /* 20 for an overhead of 5% */
	double mean_cost;
	unsigned samples, cores;
	uint64_t random;
};

void pace_init(struct pace *pace, double overhead_percent);
/* A sample has taken this much time from the program. */
void pace_add_cost(struct pace *pace, uint64_t nanoseconds);
/* The mean time that a thread runs between two of its samples. */
uint64_t pace_period(const struct pace *pace);
/* From the end of one sample to the next, when `running` threads take turns at being sampled. */
uint64_t pace_gap(struct pace *pace, unsigned running);
