#include "recorder/pace.h"

#include <sched.h>

#include "base/memory.h"
#include "recorder/clock.h"

enum {
	/*
	 * The gap follows a mean, and not the latest cost. Otherwise, whatever runs just after
	 * code that is slow to look through would be seen too seldom.
	 */
	SAMPLES_AVERAGED = 64,
};

#define FIRST_GUESS (100 * MICROSECOND)
#define SHORTEST_GAP (20 * MICROSECOND)

void pace_init(struct pace *pace, double overhead_percent)
{
	cpu_set_t cores;

	*pace = (struct pace){
		.run_per_cost = 100 / overhead_percent,
		.mean_cost = FIRST_GUESS,
		.cores = sched_getaffinity(0, sizeof(cores), &cores) ? CPU_SETSIZE
								     : CPU_COUNT(&cores),
		.random = clock_now(),
	};
}

void pace_add_cost(struct pace *pace, uint64_t nanoseconds)
{
	pace->samples = MIN(pace->samples + 1, SAMPLES_AVERAGED);
	pace->mean_cost += ((double)nanoseconds - pace->mean_cost) / pace->samples;
}

uint64_t pace_period(const struct pace *pace)
{
	return (uint64_t)(pace->mean_cost * pace->run_per_cost);
}

/* From 0.5 to 1.5, so that samples do not fall into step with a loop or a timer. */
static double jitter(struct pace *pace)
{
	pace->random = pace->random * 6364136223846793005 + 1442695040888963407;
	return 0.5 + (double)(pace->random >> 11) / 0x1p53;
}

uint64_t pace_gap(struct pace *pace, unsigned running)
{
	unsigned side_by_side = MAX(1, MIN(running, pace->cores));
	double cycle = pace->mean_cost * (1 + pace->run_per_cost) / side_by_side;

	return (uint64_t)(jitter(pace) * MAX(cycle - pace->mean_cost, SHORTEST_GAP));
}
